from email.message import EmailMessage

import pytest

from hitherto import InvalidInput
from support.documents import zipped


def mail(body, id="1", sender="Mia Chen <mia@example.com>", subject="Re: Plans", html=None, **headers):
    message = EmailMessage()
    given = {
        "From": sender,
        "Subject": subject,
        "Date": "Tue, 25 Mar 2025 09:00:00 +0100",
        "Message-ID": f"<{id}@x>",
    }
    for name, value in (given | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(body, cte="base64")
    if html:
        message.add_alternative(html, subtype="html", cte="quoted-printable")
    return message


def test_encoded_headers_and_bodies_and_attachments(turns, read):
    message = mail(
        "I moved to Köln.", sender='"Müller, Zoë" <zoe@example.com>', subject="Grüße", To="tom@x.example"
    )
    message.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="lease.pdf")
    message.add_attachment(mail("I work at Acme.", id="2"))
    assert turns("a.eml", bytes(message)) == [
        ("Zoë Müller", "2025-03-25 09:00:00", "Grüße\n\nI moved to Köln."),
        ("Mia Chen", "2025-03-25 09:00:00", "I work at Acme."),
    ]
    assert "skipped the attachment lease.pdf" in read.notes[0]
    assert read("download", bytes(message))[0].metadata["to"] == ["tom@x.example"]


@pytest.mark.parametrize(
    "rest",
    [
        "On Mon, 24 Mar 2025 at 10:00, Tom <tom@x.example> wrote:\n> I work at Acme.",
        "On Mon, 24 Mar 2025 at 10:00, Tom Price <\ntom@x.example> wrote:\n\n> I work at Acme.",
        "On Mon, 24 Mar 2025 at 10:00, Tom wrote:\nI work at Acme.",
        "Am 24.03.2025 um 10:00 schrieb Tom:\n> I work at Acme.",
        "2025年3月24日(月) 10:00 Tom <tom@x.example>:\n> I work at Acme.",
        "-----Original Message-----\nI work at Acme.",
        "________________\nFrom: Tom\nSent: Monday\nTo: Mia\nSubject: Plans\n\nI work at Acme.",
        "-- \nMia Chen, who is our head of sales",
        "Kind regards,\nMia Chen\nHead of Sales | Hallow Ltd.\n+44 20 7946 0000",
        "Mia\n\nSent from my iPhone",
        "This email and any attachments are confidential and\nintended solely for the addressee.",
    ],
)
def test_quoted_replies_and_signatures_are_left_out(read, rest):
    assert read("a.eml", bytes(mail(f"I moved to York.\n\n{rest}\n")))[0].content == "I moved to York."


@pytest.mark.parametrize(
    "body",
    [
        "Hi Tom,\n\nThanks!\n\nI moved to York.",
        "Hi Tom,\n\nThanks!\n\nNew address: 5 Elm Road",
        "On 3 March 2025 the rent goes up. My landlord wrote:\nIt is final.",
        "The flight:\nFrom: Leeds\nTo: Oslo\nDate: 4 May",
        "Guests:\nTom\nMia\nIda",
    ],
)
def test_what_only_looks_like_them_is_kept(read, body):
    assert read("a.eml", bytes(mail(body)))[0].content == body


def test_answers_between_quotations_and_a_postscript_are_kept(read):
    body = "> Where?\nYork.\n> When?\nIn May.\n\nBest,\nMia\n\nPS I have a dog."
    assert read("a.eml", bytes(mail(body)))[0].content == "York.\nIn May.\n\nPS I have a dog."


def test_html_mail(read):
    html = (
        "<style>p {}</style><div>I moved to <b>York</b>.</div><div><br></div>"
        '<div class="gmail_signature">Sales</div>'
        "<div>On Mon, 24 Mar 2025, Tom wrote:<br></div><blockquote><p>I work at Acme.</p></blockquote>"
    )
    assert read("a.eml", bytes(mail("", html=html)))[0].content == "I moved to York."


def test_forwarded_words_are_their_authors(turns):
    body = (
        "FYI\n\n---------- Forwarded message ---------\nFrom: Tom <tom@x.example>\n"
        "Date: Mon, Mar 24, 2025 at 3:00 PM\nSubject: Job\nTo: <mia@example.com>\n\nI work at Acme."
    )
    assert turns("a.eml", bytes(mail(body, subject="Fwd: Job"))) == [
        ("Mia Chen", "2025-03-25 09:00:00", "FYI"),
        ("Tom", "2025-03-24 15:00:00", "I work at Acme."),
    ]


def test_threads_in_a_mailbox_or_across_files(read):
    mails = [
        mail("Three", "3", In_Reply_To="<2@x>"),
        mail("Two", "2", References="<1@x>", subject="Re: Another subject"),
        mail("One"),
        mail("Other", "9"),
        mail("Buy now", "8", X_Gmail_Labels="Spam,Unread"),
    ]
    box = b"".join(b"From 17@xxx Tue Mar 25 08:00:00 +0000 2025\n%s\n" % bytes(each) for each in mails)
    episodes = read("All mail.mbox", box)
    assert [e.thread == episodes[0].thread for e in episodes] == [True, True, True, False]
    assert "spam, drafts and deleted messages (1)" in read.notes[0]
    files = read("mail.zip", zipped({f"{n}.eml": bytes(each) for n, each in enumerate(mails)}))
    assert [(e.content, e.thread) for e in files] == [(e.content, e.thread) for e in episodes]


def test_a_line_that_opens_with_from_does_not_split_a_mailbox(read):
    box = (
        "From a@x Tue Mar 25 08:00:00 2025\nFrom: a@x\n\nHi\n\nFrom May I live in York.\n>From June, Hull.\n"
    )
    assert read("a.mbox", box)[0].content == "Hi\n\nFrom May I live in York.\nFrom June, Hull."
    assert "no date" in read.notes[0]
    with pytest.raises(InvalidInput, match="is not an email"):
        read("a.eml", "Just words.")
