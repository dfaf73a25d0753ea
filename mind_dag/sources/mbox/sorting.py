"""Which mail is worth keeping, and which of it the owner sent."""

import re
import unicodedata
from pathlib import Path

from mind_dag.sources.mbox.headers import Headers


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split("|"))


# Labels and folders are named in the account's language.
_SENT = _names(
    "sent|sent mail|sent-mail|sent items|sent messages|gesendet|gesendete elemente|gesendete objekte|envoyés"
    "|messages envoyés|éléments envoyés|enviados|enviado|enviadas|elementos enviados|itens enviados|inviati"
    "|posta inviata|verzonden|verzonden items|skickat|sendt|lähetetyt|wysłane|odeslané|gönderilmiş postalar"
    "|отправленные|надіслані|已发送|已发邮件|寄件備份|送信済み|보낸편지함"
)
_UNWANTED = _names(
    "draft|drafts|entwürfe|entwurf|brouillons|borradores|rascunhos|bozze|concepten|utkast|черновики|草稿|下書き|임시보관함"
    "|spam|junk|junk e-mail|junk email|спам|垃圾邮件|迷惑メール|스팸함|trash|bin|deleted items|deleted messages"
    "|papierkorb|corbeille|papelera|lixeira|cestino|prullenbak|корзина|ゴミ箱|휴지통"
)
_PROMOTIONS = _names(
    "category promotions|category social|category forums|kategorie werbung|kategorie soziale netzwerke"
    "|catégorie promotions|catégorie réseaux sociaux|categoría promociones|categoría social|categoria promoções"
)
_INBOX = _names(
    "inbox|posteingang|boîte de réception|recibidos|caixa de entrada|posta in arrivo"
    "|входящие|收件箱|受信トレイ|받은편지함"
)
_LIST_HEADERS = ("list-id", "list-unsubscribe", "mailing-list", "x-campaign", "x-campaignid", "feedback-id")
_ROBOT = re.compile(r"(?:^|[-_.+])(?:no[-_.]?reply|do[-_.]?not[-_.]?reply|mailer-daemon|postmaster|bounces?)[-_.+@]")
_FAILED_CHECK = re.compile(r"\b(?:dmarc=fail|spf=(?:soft)?fail)")
_DELETED_IN_THUNDERBIRD = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip(' "').lower())


def folder_of(path: Path) -> str:
    """Apple Mail exports a folder as `NAME.mbox/mbox`."""
    return _normal(path.parent.name if path.name == "mbox" and path.parent.suffix else path.name).removesuffix(".mbox")


def is_inbox(folder: str) -> bool:
    return folder in _INBOX


def labels_of(headers: Headers, folder: str) -> frozenset[str]:
    """Gmail's labels, or else the folder's name if that says anything."""
    for name in headers.names:
        if name == "x-gmail-labels":
            return frozenset(map(_normal, headers.text("x-gmail-labels").split(",")))
        if name == "received":  # labels below this were written by the sender
            break
    return frozenset([folder] if folder in _SENT or folder in _UNWANTED or folder in _INBOX else [])


def is_unwanted(headers: Headers, labels: frozenset[str]) -> bool:
    """Drafts, spam, deleted mail and what a program wrote, whoever it is from."""
    return (
        not labels.isdisjoint(_UNWANTED)
        or ("x-mozilla-draft-info" in headers and labels.isdisjoint(_SENT))
        or headers["x-unsent"] == "1"
        or bool(_DELETED_IN_THUNDERBIRD.fullmatch(headers["x-mozilla-status"]))
        or headers.keyword("x-spam-flag") == "yes"
        or headers.keyword("x-spam-status").startswith("yes")
        or headers.keyword("auto-submitted") not in ("", "no")
        or "x-autoreply" in headers
        or headers.keyword("precedence") == "auto_reply"
        or headers.keyword("content-type") == "multipart/report"
    )


def is_bulk(headers: Headers, labels: frozenset[str], address: str) -> bool:
    return (
        any(name in headers for name in _LIST_HEADERS)
        or headers.keyword("precedence") in ("bulk", "list", "junk")
        or not labels.isdisjoint(_PROMOTIONS)
        or bool(_ROBOT.search(address))
    )


def was_sent(headers: Headers, labels: frozenset[str]) -> bool | None:
    """None when only the From address can tell, which anybody can forge."""
    checks = headers["authentication-results"]
    if _FAILED_CHECK.search(checks) and "dmarc=pass" not in checks:
        return False
    if not labels.isdisjoint(_SENT):
        return True
    # Filed as received, and nothing vouches for its sender.
    delivered = "received" in headers or "delivered-to" in headers
    return False if labels and delivered and "dmarc=pass" not in checks else None


def canonical(address: str) -> str:
    """One spelling for an address with a `+tag`, or with the dots that Gmail ignores."""
    local, _, domain = address.strip().lower().rpartition("<")[2].rstrip(">").rpartition("@")
    local = local.partition("+")[0]
    return f"{local.replace('.', '')}@gmail.com" if domain in ("gmail.com", "googlemail.com") else f"{local}@{domain}"
