"""What mail programs and servers write by themselves, in the languages that customers use."""

import re


def _any(*choices: str, then: str = "", around: str = "") -> re.Pattern[str]:
    return re.compile(f"{around}(?:{'|'.join(choices)}){around}{then}", re.IGNORECASE)


def _label(*choices: str) -> re.Pattern[str]:
    """Gmail's plain text puts asterisks around Outlook's bold labels."""
    return _any(*choices, around=r"\*?", then=r"\s?[:：]")


FROM = _label("from", "von", "de", "差出人", "送信元", "送信者", "من", "van", "da", "от")
DATE = _label(
    "sent|date",
    "gesendet|datum",
    "enviado(?: el)?|fecha",
    "envoyé(?: le)?",
    "送信日時|日時|日付",
    "تم الإرسال|تاريخ الإرسال|التاريخ|مرسل",
    "verzonden|inviato|data|enviada em|отправлено",
)
SUBJECT = _label(
    "subject",
    "betreff",
    "asunto",
    "objet|sujet",
    "件名",
    "الموضوع",
    "onderwerp|oggetto|assunto|тема",
)
ORIGINAL = _any(
    "original message|reply message",
    "ursprüngliche nachricht|original-?nachricht",
    "mensaje original",
    "message d['’]origine|message original|e?-?mail original",
    "元のメッセージ|オリジナルメッセージ",
    "الرسالة الأصلية|رسالة أصلية",
    around=r" ?[-_]{2,40} ?",
)
FORWARD = _any(
    "(?:begin )?forwarded message",
    "(?:anfang der )?weitergeleiteten? nachricht",
    "(?:inicio del )?mensaje reenviado",
    "(?:début du )?message (?:transféré|réexpédié)",
    "転送(?:された)?メッセージ",
    "(?:بداية )?(?:ال)?رسالة (?:ال)?(?:معاد توجيهها|محولة|محوّلة)",
    around=r"[- :：]{0,40}",
)
WROTE = _any(
    r"\b(?:wrote|writes|schrieb|escribió|a écrit|schreef|ha scritto|escreveu)\b",
    "書きました|のメール|のメッセージ",
    "كتب",
    "написал|пишет",
)
ATTRIBUTION_START = _any(
    r"(?:-+ ?)?(?:on|am|el|le|في|بتاريخ|op|il|em) ",
    r"\d{1,4}[-./年]",
    r"\w{2,3}\.?, \d",
)
SENT_FROM = _any(
    r"sent (?:from|with|via) (?:my |the )?(?:iphone|ipad|android|samsung|galaxy|huawei|pixel"
    r"|blackberry|mobile|phone|smartphone|outlook|mail|yahoo mail|gmail|proton ?mail|aol)"
    r"(?: (?:for|on|galaxy|mobile|smartphone|device|phone|secure email|ios|android|iphone|ipad"
    r"|windows|10|app))*",
    r"(?:get|obtener|télécharger|obtenir) outlook (?:for|para|pour) (?:ios|android|mac)",
    r"outlook für (?:ios|android) beziehen|outlook for (?:ios|android) ?を(?:入手|取得)",
    r"(?:gesendet )?von (?:meinem (?:iphone|ipad|samsung|galaxy|android|smartphone)|outlook für)"
    r"(?:[ -](?:galaxy|smartphone|gerät|ios|android))*(?: gesendet)?",
    r"(?:enviado desde|envoyé (?:de|depuis|à partir de)) (?:mi |mon )?"
    r"(?:iphone|ipad|android|samsung|galaxy|smartphone|móvil|mobile|appareil|outlook|yahoo mail)"
    r"(?: (?:para|pour|samsung|galaxy|ios|android|iphone))*",
    "(?:iphone|ipad|android|galaxy|スマートフォン) ?から送信",
    r"(?:أُ?رسلت?|مُ?رسل|تم الإرسال) من (?:الـ ?|جهاز |هاتف )?(?:iphone|ipad|galaxy|android)"
    "(?: الخاص بي)?",
    then=r"\.?(?: ?<https?://\S+>)?\.?",
)
ANSWERS_BELOW = _any(
    r"\b(?:answers?|repl(?:y|ies)|responses?|comments?) (?:are |is )?(?:below|in-?line|in red)",
    r"\bsee (?:below|in-?line)",
    r"\b(?:antworten|siehe) (?:stehen |siehe )?(?:unten|im text|in rot)",
    r"\brespuestas? (?:están? )?(?:más )?(?:abajo|entre líneas|en rojo)",
    r"\bréponses? (?:sont )?(?:ci-dessous|dans le texte|en rouge)",
    "インライン(?:で|にて)",
    "(?:إجاباتي|ردودي|الإجابات) (?:أدناه|بالأسفل)",
)

# Subjects.
REPLY_SUBJECT = _label("re|aw|antw|rép|sv", "返信", "رد")
FORWARD_SUBJECT = _label("fwd?|wg|rv|tr|enc", "転送", "إعادة توجيه")
AUTO_REPLY_SUBJECT = _any(
    r"auto(?:matic|mated)?[- ]?(?:reply|response)|auto(?=:)|out of (?:the )?office(?: \w*reply)?",
    "automatische antwort|abwesenheitsnotiz|abwesend",
    "respuesta automática|fuera de la oficina",
    "réponse automatique|absente? du bureau",
    "自動応答|自動返信|不在通知",
    "رد تلقائي|رد آلي|الرد التلقائي",
    "automatisch antwoord|risposta automatica|resposta automática",
    around=r"[\[【(]?",
    then=r"\s?(?:[:：\]】)]|$|re:)",
)
BOUNCE_SUBJECT = _any(
    "undeliver|returned mail|failure notice|delivery (?:status|fail|has failed|problem|report)",
    "mail (?:delivery|system error|failure)|(?:could not|couldn't) be delivered|non-?delivery",
    "unzustellbar|no se puede entregar|non remis|配信不能|配信エラー|送信エラー|غير قابل للتسليم",
)
# A customer may call a parcel undeliverable, but only a server writes these.
SERVER_SUBJECT = _any(
    "delivery status notification|mail delivery failed|undelivered mail returned|returned mail:"
)
# Outlook.com's abuse reports have no header to tell them by.
COMPLAINT_SUBJECT = _any(r"complaint about message from [\d.:]{7}")
