"""Words that negate a statement or call it false.

The lists cover the languages with most fact-checks. In any other, a word counts through its
    English gloss.
"""

import regex

from dejacheck.text.spelling import fold, word_set


def _pattern(words: str, anywhere: str) -> regex.Pattern[str]:
    """`words` must start a word; `anywhere` is for scripts that join words or prefixes to them."""

    def either(text: str) -> str:
        return "|".join(fold(part).replace("_", " ") for part in text.split())

    return regex.compile(rf"\b(?:{either(words)})|{either(anywhere)}")


NEGATORS = word_set("""
    not no never neither nor nobody nothing cannot dont doesnt didnt isnt wasnt arent werent
    wont cant
    hasnt havent aint zero fail fails failed refuse refuses refused
    impossible unable imposible impossível unmöglich
    nunca jamás jamas ningún ningun ninguna ninguno nadie tampoco nada
    não nao nem nenhum nenhuma ninguém jamais
    pas aucun aucune nullement rien
    nicht kein keine keinen keinem keiner keines keinerlei keineswegs nie niemals niemand nichts
    weder
    non nessun nessuno nessuna niet geen nooit ikke inte aldrig nigdy żaden żadne
    tidak bukan belum nggak gak tiada değil yok không
    не ні нет никогда никто ни немає ніколи δεν μην
    नहीं नही न नाही नाहीत नव्हे नव्हता nahi nahin nhi ਨਹੀਂ না নয় নেই નથી نہیں இல்லை அல்ல లేదు
    కాదు ಇಲ್ಲ ಅಲ್ಲ ഇല്ല അല്ല
    لا لم لن ليس ليست ليسوا ولا ولم ولن وليس فلا مش مفيش نیست לא אין
    안 못
""")
ENGLISH_NEGATORS = word_set("impossible not never no neither nor cannot doesn didn isn wasn")
# Where negation is an affix, or words are not set apart.
JOINED_NEGATOR = regex.compile(
    r"n't\b|\bn'(?=[aeéiouyh])|ไม่|มิได้|[不沒没未][^過过但僅仅少來来同斷断錯错管]"
    r""
    r"|[無无]法|[並并]非|ない|ません|なかっ"
    r"|않|없|아니|아닌|아닙|못[하한합했]|ில்லை|ாது\b|లేదు|ಿಲ್ಲ|ില്ല|েনি\b"
)
NOT_NEGATION = regex.compile(
    r"n[o']t only|n[o']t just|no s[oó]lo|n[aã]o (?:s[oó]|apenas)|pas seulement"
    r"|nicht nur|не только|न (?:केवल|सिर्फ)|no\. ?\d"
)
# "It will cost money if you do not forward this" negates a condition, not the claim.
CONDITION = regex.compile(
    r"(?:\b(?:if|si|caso|wenn|falls|если|jeśli|jika|अगर|यदि|إذا|اذا)\b|\bse (?=n[aã]o|você))[^,.;]{0,25}"
)
# In Portuguese "no" means "in the".
PORTUGUESE = word_set(
    "não nao em do da dos das um uma é com ao foi são os na pelo pela já você estão vai seu sua e o"
)
PORTUGUESE_SPELLING = regex.compile(r"[ãõçêô]|[aeiou][ln]h[aeiou]|ório|ário|\w no \p{Lu}\p{Ll}")
NOT_PORTUGUESE = word_set(
    "the is are of and in to has was there el la los las del en es y con un una fue hay al su lo"
)

# These turn what happened into what might have.
HEDGES = word_set("should almost nearly ought")
# With these, two names change places and keep their roles.
PASSIVE = word_set("by por pelo pela par von durch da dal oleh przez द्वारा 被")

# These say that a story is false, wherever they stand near it.
DEBUNKING = _pattern(
    r"""
    debunk hoax myths?\b urban_legend fact.?check misinformation disinformation untrue\b
    disprove refuted
    (?:not|n't|never)_(?:even_|actually_|at_all_)?(?:true|real|accurate|correct)\b
    no_(?:evidence|truth|proof)
    (?:never|n't|not)_happen (?:n't|not|stop|never)_(?:fall|falling)_for photoshop doctored
    fabricated baseless
    (?<!wo|will_|ca|can|would|would_)(?:n't|not|never)_(?:believe|share|forward|spread)_(?:the|that|this|it|those|these|any)
    old_wives
    (?:n't|not)_(?:think|the_case)\b contrary_to_(?:what|popular) stop_(?:buying|repeating)
    only_an?_(?:idiot|fool|moron) (?:idiots|fools|people)_(?:who|that)_(?:believe|think)
    still_(?:believ|fall) gente_(?:que_)?(?:se_)?(?:cre|acredit) croi\w+_encore
    glaub\w+_(?:immer_)?noch pas_avoir_par (?:n't|not)_be_fooled no_te_dejes_engañar
    stop_(?:sharing|spreading|forwarding|believing|saying) false_(?:claim|rumou?r) misconception
    unfounded
    bulos?\b desm[ie]+nt mitos?\b leyenda_urbana no_es_(?:cierto|verdad|real)
    no_(?:te_|se_|os_)?(?:lo_)?cre[aá]
    no_(?:caig|pique|compart|difund) patraña infundad noticias?_falsas?
    boatos?\b lenda_urbana n[aã]o_[eé]_(?:verdade|real)
    n[aã]o_(?:cai[a]|acredite|compartilhe|repasse|procede)
    not[ií]cias?_falsas? lorota balela montagem mente_quem
    (?:pare|parem|para)_de_(?:compartilh|espalh|acredit|repass)
    ao_contrário_do_que contrario_(?:a|de)_lo_que dej\w+_de_(?:creer|compartir|difundir|reenviar)
    intox\b infox canular mythes?\b légende_urbaine d[ée]ment[iu] pas_vrai
    ne_(?:croyez|crois|tombez|partagez)
    fausses?_(?:info|nouvelle|rumeur) idée_reçue photomontage réfuté contrairement_[àa]_ce fantasme
    arr[êe]te\w*_de_(?:croire|gober|partager|relayer|diffuser)
    falschmeldung widerlegt mythos märchen faktencheck stimmt_(?:so_)?nicht nicht_wahr
    fall\w*_(?:bitte_)?nicht_auf
    glaub\w*_(?:das_|bitte_)?nicht irrtum irrglaube ammenmärchen
    hört_auf,?_\w+_zu_(?:teilen|verbreiten)
    bufal[ae] smentit non_è_vero nieprawd obalon hoaks tidak_benar фейк миф опроверг неправд
    """,
    r"""
    अफवाह फर्जी झाँसे झांसे भ्रामक मिथक खंडन फैक्ट_चेक बेबुनियाद निराधार मनगढ (?:सच|सही)_नहीं
    सच्चाई_नहीं (?:यकीन|भरोसा|विश्वास)_(?:न|मत)_
    ناس_مصدق
    شائع[ةا] إشاع خراف مفبرك لا_تصدق(?:وا|ي)?\b غير_صحيح لا_صحة عاري?[ةا]?_[عم]ن_الصحة ليس_صحيح
    لا_أساس أكذوبة أسطورة تفنيد
    谣言 謠言 辟谣 闢謠 假消息 假新[闻聞] 不[实實] デマ ข่าวปลอม ข่าวลือ ไม่จริง ไม่เป็นความจริง
    가짜_?뉴스 루머 괴담 낭설
    사실이_아 미신
    """,
)
# These are aimed at many things, so they count only in the claim's own sentence, or standing alone.
DISMISSING = _pattern(
    r"""
    false\b falsely fakes?\b faked (?:a|all|are|big|total)_lies?\b nonsense rubbish bullshit
    bs\b bogus scam\b rumou?rs?\b
    made.up (?:is|'s)_wrong\b nope\b
    ^wrong[!.\s]*$ misleading satire conspiracy_theor
    fals[oa]s?\b mentiras?\b rumore?s?\b estafa timo\b engaño invento tonter[ií]a cuento montaje
    é_(?:um_)?golpe\b besteira bobagem invenção farsa enganos
    faux\b fausses?\b mensonge rumeur arnaque bidon foutaise connerie n'importe_quoi légende
    montage inventé
    falsch gelogen lüge\b quatsch unsinn blödsinn schwachsinn gerücht erfunden fälschung humbug
    legende
    invented fiction\b tinfoil disparate camelo balivernes caô\b abzocke bujda бред
    bobard equívoco unfug
    nem_de_longe ni_de_lejos far_from_it
    fałsz kłamstw bzdur bohong palsu ложь враньё чушь
    """,
    r"""
    जाली भ्रम\b वहम مختلق كلام_فاضي كلام_فارغ 사실무근 瞎编
    झूठ गलत\b फेक बकवास नकली كذب كاذب زائف مزيف هراء مضلل خاطئ 假的 거짓 가짜 ปลอม
    """,
)
ENGLISH_DISMISSING = word_set("false fake hoax myth rumor rumors rumour rumours untrue nonsense")
# A remark that opens with one of these is about what was just said.
POINTING = word_set("this that it total totally completely complete pure absolutely turns result results")
# What people write beside any picture.
CHATTER = word_set("""
    wow omg lol wtf whoa woah look see seen watch share send forward please pls real really true truth check
    photo picture pic image video post amazing incredible unbelievable crazy insane shocking awesome terrible
    believe happened happening before delete deleted everyone anyone someone know think now today here
    breaking viral via rt hi hello thanks friends guys
""")
# Feelings about a picture, and how it reached the sender. They say nothing of what it shows.
SENTIMENTS = word_set("""
    sad sadness heart broken heartbreaking pray
    praying prayers thoughts everyone affected stay safe best worst
    thing things ever day saw beautiful stunning awful
    horrible scary cute funny cool nice great absurd absolutely
    love hate words needed speechless media never show
    shows world coming found got sent received message group
    family aunt uncle mom mum mother dad father friend
    whatsapp facebook twitter telegram verify confirm tell taken
    fake genuine legit knows where when wonder sure just god
    oh yes much lot victims families people everywhere going around
""")
# One of these more or less makes a true claim another claim.
TURNING = word_set("against only always never every without before more less most least first last")
AT_LEAST = word_set("least over more above")
AT_MOST = word_set("under less fewer nearly almost below")
