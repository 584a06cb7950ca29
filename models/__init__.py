"""Embedders, rerankers and language models."""
