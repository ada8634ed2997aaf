"""What each provider posts for an inbound email, with the fields that django-anymail reads.

Each function gives the options of an httpx request.
"""

import email.policy
import json
from base64 import b64encode
from email.utils import parseaddr
from urllib.parse import urlencode

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MAILGUN = {"timestamp": "1800000000", "token": "t", "signature": "s"}


class Parsed:
    def __init__(self, raw):
        mail = email.message_from_bytes(raw, policy=email.policy.default)
        self.headers = [(name, str(value).strip()) for name, value in mail.items()]
        self.name, self.sender = parseaddr(mail["From"])
        self.subject, self.text = mail["Subject"], mail.get_body(["plain"]).get_content()
        self.files = [
            (part.get_filename(), part.get_content(), part.get_content_type())
            for part in mail.iter_attachments()
        ]


def postmark(raw):
    mail, lifted = Parsed(raw), ("From", "To", "Subject")
    headers = [("Return-Path", f"<{mail.sender}>"), *mail.headers]
    return {
        "json": {
            "FromFull": {"Name": mail.name, "Email": mail.sender},
            "Subject": mail.subject,
            "TextBody": mail.text,
            "HtmlBody": "",
            "Headers": [{"Name": n, "Value": value} for n, value in headers if n not in lifted],
            "Attachments": [
                {"Name": name, "Content": b64encode(data).decode(), "ContentType": kind}
                | {"ContentID": ""}
                for name, data, kind in mail.files
            ],
        }
    }


def postmark_raw(raw):
    return {"json": postmark(raw)["json"] | {"RawEmail": raw.decode()}}


def mailgun(raw):
    mail = Parsed(raw)
    fields = {"message-headers": json.dumps(mail.headers), "body-plain": mail.text}
    fields |= {"sender": mail.sender, "attachment-count": len(mail.files)}
    files = {f"attachment-{n}": file for n, file in enumerate(mail.files, 1)}
    return {"data": MAILGUN | fields, "files": files}


def mailgun_raw(raw):
    return {"content": urlencode(MAILGUN | {"body-mime": raw}).encode(), "headers": FORM}


def sendgrid(raw):
    mail = Parsed(raw)
    files = {f"attachment{n}": file for n, file in enumerate(mail.files, 1)}
    fields = {
        "headers": "".join(f"{name}: {value}\n" for name, value in mail.headers),
        "text": mail.text.encode("windows-1252"),  # It keeps the sender's character set.
        "charsets": json.dumps({"text": "windows-1252"}),
        "attachment-info": json.dumps({key: {"filename": file[0]} for key, file in files.items()}),
    }
    return {"files": {name: (None, value) for name, value in fields.items()} | files}


def sendgrid_raw(raw):
    return {"files": {"email": (None, raw)}}


def mailjet(raw):
    mail = Parsed(raw)
    body = {"Sender": mail.sender, "Headers": dict(mail.headers), "Text-part": mail.text}
    body["Parts"] = [{"ContentRef": "Text-part"}]
    for n, (name, data, kind) in enumerate(mail.files, 1):
        headers = {
            "Content-Type": [kind],
            "Content-Disposition": [f'attachment; filename="{name}"'],
        }
        body["Parts"].append({"ContentRef": f"Attachment{n}", "Headers": headers})
        body[f"Attachment{n}"] = b64encode(data).decode()
    return {"json": body}
