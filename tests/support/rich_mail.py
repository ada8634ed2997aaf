from email.message import EmailMessage
from email.utils import make_msgid

from tests.support.records import ALICE


def mail_with(html, files):
    """Alice's reply, as HTML with files."""
    message = EmailMessage()
    message["From"], message["Subject"] = f"Alice <{ALICE}>", "Re: My lamp"
    message["Message-ID"] = make_msgid(domain="example.com")
    message.set_content(html, "html")
    for name, content in files.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()
