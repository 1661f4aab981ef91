"""A publisher's rating, in any language, as one of four verdicts.

Only a label that is wholly a word for "true" is `true`, so no negation or hedge can be missed.
"""

import unicodedata
from functools import lru_cache

import regex

from dejacheck.records import Verdict
from dejacheck.text.spelling import fold
from dejacheck.text.words import describe


def _plain(text: str) -> str:
    """Without case, punctuation, or the accents of Latin letters."""
    spaced = regex.sub(
        r"(?<=\p{Ll})(?=\p{Lu}\p{Ll})|[\W_]+", " ", regex.sub("['’]", "", unicodedata.normalize("NFKC", text))
    )
    bare = regex.sub(r"(?<=\p{Latin})\p{Mn}+", "", unicodedata.normalize("NFD", fold(spaced)))
    return " ".join(unicodedata.normalize("NFC", bare).replace("ı", "i").split())


def _labels(text: str) -> list[str]:
    return [_plain(label) for label in text.split()]


def _any_of(words: str, anywhere: str) -> regex.Pattern[str]:
    """`words` must start a word. `anywhere` is for scripts that join words."""
    return regex.compile(rf"\b(?:{'|'.join(_labels(words))})|{'|'.join(_labels(anywhere))}")


_TRUE = frozenset(
    _labels("""
    true correct accurate verified real genuine legit authentic confirmed correct_attribution checks_out
    geppetto_checkmark really_true totally_true completely_true verdadero verdadera verdad cierto correcto
    verdadeiro verdadeira verdade fato correto comprovado vrai vraie exact wahr richtig stimmt korrekt vero
    waar klopt juist prawda pravda istina točno tačno adevărat igaz sant sandt totta tiesa doğru benar fakta
    totoo đúng kweli правда верно истина правдиво αληθές αλήθεια सच सही सत्य खरे সত্য সঠিক સાચું ਸੱਚ உண்மை నిజం ನಿಜ ശരി
    صحيح حقيقي حقيقة درست سچ נכון 真 真实 真實 正确 正確 属实 屬實 事实 事實 事実 本当 사실 จริง ข่าวจริง
""")
)
_NO_VERDICT = _any_of(
    """unprove unverif unconfirmed unsubstantiated inconclusive undetermined research_in_progress in_progress
    disputed explainer no_flip half_flip full_flop fom_ insufficient impossivel_provar ainda_e_cedo de_olho
    inverificable invérifiable unbelegt niewerifikow nieweryfikow sin_pruebas sin_evidencia belum_ter""",
    "證據不足 证据不足 판단_유보 根拠不明 ไม่มีหลักฐาน",
)
_PARTLY = _any_of(
    """half partly partial mixed mixture mostly_true mostlytrue mostly_correct mostly_accurate largely_true
    mostly_right true_but correct_but mislead missing_context needs_context lacks_context no_context
    out_of_context false_context miscaption exaggerat
    overstat understat distort cherry spin outdated imprecise
    one_pinocchio two_pinocchios 1_pinocchio 2_pinocchios not_quite not_entirely not_exactly not_the_whole
    engaños enganos enganador exagera distorcid distorsion descontextualiz sem_contexto sin_contexto
    fora_de_contexto fuera_de_contexto falta_context falta_de_context impreciso discutível discutible
    cuestionable subestimado contraditório parcial verdad_a_medias media_verdad meia_verdade verdadeiro_mas
    verdadero_pero mayormente_verdad mayormente_cierto não_é_bem_assim
    trompeu exagér contexte_manquant manque_de_context
    hors_context partiellement plutôt_vrai à_nuancer imprécis
    irreführend teilweise teils fehlender_kontext kontext_fehlt übertrieben größtenteils_richtig halbwahr
    fuorviante parzialmente contesto_mancante fuori_contesto misleidend deels manipulacja częściow półprawda
    zavádějící poluistina delimično djelomično trunchiat félrevezető kısmen yanıltıcı bağlam sesat menyesatkan
    sebagian keliru_konteks nakakalinlang полуправда частично манипуляц маніпуляц напівправда вводит_в_заблужд
    вне_контекста παραπλαν λείπει""",
    """भ्रामक आधा आंशिक अर्धसत्य दिशाभूल বিভ্রান্তিকর আংশিক ગેરમાર્ગે ਗੁੰਮਰਾਹ ਗੁਮਰਾਹ பாதி తప్పుదారి ഭാഗികമായി مضلل جزئي انتقائي
    سياق گمراه מטעה 部分 误导 誤導 片面 ミスリード 不正確 절반 대체로_사실 บิดเบือน บางส่วน""",
)
_FALSE = _any_of(
    """fals mostlyfalse fake hoax untrue incorrect inaccurate wrong pants barely barelytrue fabricat altered
    doctored manipulated photoshop scam baseless
    unfounded debunk bogus fiction misattribut ai_generated deepfake
    three_pinocchios four_pinocchios 3_pinocchios
    4_pinocchios bulo mentira montaje montagem boato errado erróneo
    insustentável insostenible inverdad faux fausse infox intox photomontage unwahr erfunden fälschung
    manipuliert bufala errato onwaar onjuist nep fałsz nieprawda nepravda netočno netačno neistina lažn hamis
    yanlış uydurma salah hoaks keliru palsu peke uongo
    фейк ложь неправда неверно брехня невярно ψευδ λάθος""",
    """झूठ गलत फर्जी फेक असत्य खोटे মিথ্যা ভুয়া ভুল ખોટ ਝੂਠ ਫਰਜੀ
    ਗਲਤ தவறு பொய் அபத்தம் అబద్ధం తప్పు ಸುಳ್ಳು തെറ്റ് വ്യാജ زائف خطأ كاذب
    مزيف مفبرك خاطئ جھوٹ غلط نادرست שקר 错误 錯誤
    谣言 謠言 虚假 虛假 不实 不實 假 誤り 虚偽 デマ 거짓 가짜 เท็จ ปลอม""",
)
_NOT = _labels("not isnt no non não pas nicht kein niet nie ne nu nem değil tidak bukan hindi không не δεν")
_NOT += _labels("नहीं नाही নয় غير ليس لا نہیں לא")
_NEGATED = regex.compile(rf"\b(?:{'|'.join(_NOT)})\b|[不非]|아님|아니|않|ไม่|ではない|இல்லை|அல்ல")
_WORD_FOR_TRUE = regex.compile("|".join(sorted(_TRUE)))
_LEAD_IN = regex.compile(
    r"^(?:(?:our|the) )?(?:rating|verdict|ruling|veredicto|this is|its|it is|this claim is|es|e|cest|"
    r"das ist) "
)
_FIRST_CLAUSE = regex.compile(r"[.:;!|。।]\s| [-–—] ")
_LONGEST_LABEL = 8


@lru_cache(10_000)
def verdict_of(rating: str | None) -> Verdict:
    rating = (rating or "")[:500]
    label = _LEAD_IN.sub("", _plain(rating))
    if label in _TRUE:
        return "unknown" if regex.search(r"[?¿؟❌]", rating) else "true"
    # In "False. The photo is real, but old", the first word is the rating and the rest its reason.
    first, *reason = _FIRST_CLAUSE.split(rating, maxsplit=1)
    if reason and (verdict := verdict_of(first)) in ("false", "misleading"):
        return verdict
    if _NO_VERDICT.search(label) or len(label.split()) > _LONGEST_LABEL:
        return "unknown"
    is_negated = bool(_NEGATED.search(_FALSE.sub(" ", _PARTLY.sub(" ", label))))
    if _PARTLY.search(label):
        return "unknown" if is_negated else "misleading"
    if _FALSE.search(label):
        return (
            "unknown"
            if is_negated
            else "misleading"
            if set(label.split()) & _TRUE - {"barely", "true"}
            else "false"
        )
    if is_negated and _WORD_FOR_TRUE.search(label) and len(label.split()) <= 4:
        return "false"
    is_one_word = bool(regex.fullmatch(r"[\p{L}\p{M}]+", label))
    return (
        "false" if is_one_word and describe(label).english in ("false", "fake", "lie", "wrong") else "unknown"
    )
