"""A hash of text that is the same in every process, so that it can be kept on disk."""

from hashlib import blake2b


def stable_hash(text: str) -> int:
    """A signed 64-bit number."""
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
