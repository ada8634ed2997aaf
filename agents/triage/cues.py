"""Words that often mark a threat or anger. The classifier learns how much each kind counts."""

import re

CHARGEBACK = (
    r"charge ?-?backs?|charg\w+ (?:it|this|that) back|disput\w+|revers\w+ (?:the|this|that) "
    r"|(?:paypal|klarna) (?:claim|case)|section 75|rückbuch|zurück ?(?:zu)?buch|käuferschutz"
    r"|rücklastschrift|contracargo|desconocer|retroce\w+|opposition|rétrofactur|conteste[rz]?\b|litige"
    r"|contest(?:ing|ation)|claw\w* (?:\w+ ){0,2}back"
    r"|チャージバック|異議|支払い?(?:の|を)?(?:停止|拒否)|اعتراض|[اأ]عترض|نزاع"
)
LAW = (
    r"lawyer|attorney|solicitor|\bsu(?:e|ing)\b|lawsuit|\bcourt\b|legal|small claims|police"
    r"|trading standards|ombudsman|\b(?:bbb|ftc)\b|better business|consumer (?:protection|rights)"
    r"|law firm|damages|press charges|regulator|juristisch|verbraucherschutz|judici|損害賠償|قاضي"
    r"|anw[aä]lt|\bklage|(?:ver|ein)klag|\bgericht|rechtlich|anzeige|verbraucherzentrale|mahnbescheid"
    r"|polizei|abogad|demand(?:a|ar\w*)\b|denunci|juzgado|tribunal|polic[ií]a|profeco|consumidor"
    r"|avocat|plainte|justice|poursui|mise en demeure|dgccrf|fraudes|juridique"
    r"|弁護士|訴|法的|裁判|警察|(?:消費者|生活)(?:センター|庁)"
    r"|محام|قضي|قضائ|دعوى|محكم|قانوني|الشرط[ةه]|حماي[ةه] المستهلك|وزار[ةه] التجار|بلاغ"
)
BANK = (
    r"\bbank\b|card (?:company|issuer|provider)|\bamex\b|\bbanco\b|banque|kreditkarten\w+"
    r"|カード会社|銀行|بنك"
)
ABUSE = (
    r"f+u+c+k|f\*+\w*|\bwtf\b|shit|assholes?|bastards?|idiot|moron|scam|thie[fv]|crooks?|liars?"
    r"|fraud\b|incompeten|pathetic|disgrace|disgust|clowns|schei(?:ß|ss)|verarsch|betr[uü]g"
    r"|abzock|sauerei|frechheit|unverschämt|drecks|saftladen|unfähig|mierda|joder|\bput[ao]s?\b"
    r"|estafa|ladron|vergüenza|inútiles|merde|putain|arnaqu|escroc|voleur|honte|foutez|incapables"
    r"|pricks?\b|wankers?|cheats|arschl|lügner|imbécil|mentiros|rateros|connard|abruti|chier|غشاش"
    r"|menteur|ふざけ|詐欺|クソ|くそ|馬鹿|バカ|なめ[てる]|舐め|いい加減に|最低|泥棒"
    r"|نصاب|نصب|حرامي|لصوص|كذاب|زفت|زبال|احتيال|محتال|حسبي الله|مهزل"
)
RAGE = (
    r"seething|raging|(?:so|really) mad|shame on|ashamed|the hell|damn|verdammt|verflucht|\bsauer\b"
    r"|empört|enojad|coño|carajo|maldit|énerv|\brage\b|outré|bordel|ムカ|憤|تبا|يلعن|قرف|"
    r"furious|livid|fuming|outrag|enraged|\bangry|pissed|sick (?:and tired|of)|had enough|fed up"
    r"|wütend|stinksauer|schnauze voll|es reicht|furios|indigna|hart[oa]\b|cabread"
    r"|furieu|colère|scandal|ras[- ]le[- ]bol|\bmarre\b"
    r"|怒|許せ|許さ|腹が立|頭に[き来]|غاضب|غضب|معصب|طفح"
)
DENIAL = (
    r"\b(?:not|no|without|rather than|nicht|kein\w*|ohne|sin|pas|sans|aucune?)\b|n['’]t\b"
    r"|つもりは|わけでは|ていません|\b(?:لا|لن|لست|ما|مش|مو)\b"
)
ALARMS = [re.compile(one, re.IGNORECASE) for one in (CHARGEBACK, LAW, BANK, ABUSE, RAGE)]
# A denial shortly before an alarming word, as in "I am not angry".
DENIED = re.compile(
    rf"(?:{DENIAL})[^.,;!?،]{{0,20}}(?:{CHARGEBACK}|{LAW}|{ABUSE}|{RAGE})", re.IGNORECASE
)
SHOUTING = re.compile(r"[!！]{2}|\b[A-ZÀ-Ý]{2,}(?:\W+[A-ZÀ-Ý]{2,}){2}")


def found_in(text: str) -> list[bool]:
    return [bool(cue.search(text)) for cue in (*ALARMS, DENIED, SHOUTING)]


def is_alarming(text: str) -> bool:
    return any(cue.search(text) for cue in ALARMS)
