"""A vision model's opinion on how a post's text and picture were made, and whether they go together."""

from dejacheck.errors import ModelError
from dejacheck.models.language.consultant import Consultant, quoted, remark
from dejacheck.models.language.interface import Prompt
from dejacheck.verify.report import Attribution, Distortion, Origin

_SHORT = 40
# Models follow a description better than a name.
_TEXT_ORIGINS = {
    "a large language model": "written by a large language model: fluent, general and without a source",
    "automatic editing": "a real sentence in which a program exchanged a name or reversed a word",
    "a person": "a rumour that a person made up: sensational, emotional or urging to share",
}
_PICTURE_ORIGINS = {
    "an image generator": "made by an image generator, with impossible anatomy, lettering or light",
    "a person's editing": "a photo that a person edited, with pasted parts or edges that do not fit",
}
_CATEGORIES: dict[Distortion, str] = {
    "real": "The text and the picture are genuine and belong together.",
    "textual_distortion": "The text is false.",
    "visual_distortion": "The picture is generated or edited.",
    "cross_modal_mismatch": "The picture does not show what the text says.",
}
_LETTERS = "ABCD"


def attribute(consultant: Consultant, text: str, jpeg: bytes) -> Attribution:
    rewording = Prompt(f"Post: {quoted(text)}\nSay what this post claims in one neutral sentence.", _SHORT)
    captioning = Prompt("Describe this picture in one sentence. Name no person.", _SHORT, jpeg)
    neutral, caption = (
        remark(each.text) for each in consultant.each(consultant.ask, [rewording, captioning])
    )
    of_text = _origins(consultant, _TEXT_ORIGINS, f"Post: {quoted(text)}\nIs this post", None)
    of_picture = _origins(consultant, _PICTURE_ORIGINS, "Is this picture", jpeg)
    options = "\n".join(
        f"{letter}. {each}" for letter, each in zip(_LETTERS, _CATEGORIES.values(), strict=True)
    )
    question = (
        f"The post claims: {quoted(neutral or text)}\nIts picture shows: {quoted(caption)}\n"
        f"If the text is forged, it is most likely by {of_text[0].origin} ({of_text[0].score:.0%}).\n"
        f"If the picture is forged, it is most likely by {of_picture[0].origin} "
        f"({of_picture[0].score:.0%}).\n"
        f"Which is right?\n{options}\nAnswer with the letter."
    )
    if not (shares := consultant.ask(Prompt(question, 6, jpeg)).shares(_LETTERS)):
        raise ModelError("it chose none of the answers")
    score, category = max(zip(shares, _CATEGORIES, strict=True))
    return Attribution(
        model=consultant.model.name,
        category=category,
        score=round(score, 3),
        neutral_text=neutral,
        caption=caption,
        text_origins=of_text,
        picture_origins=of_picture,
    )


def _origins(
    consultant: Consultant, origins: dict[str, str], opening: str, jpeg: bytes | None
) -> tuple[Origin, ...]:
    """Each scores its likelihood times the soundness of the reason given for it. The likeliest is first."""

    def weighed(origin: str) -> Origin:
        opinion = consultant.opinion(f"{opening} {origins[origin]}?", jpeg, _SHORT)
        soundness = 0.5
        if opinion.reason:
            check = (
                f"Reason: {quoted(opinion.reason)}\nIs this a concrete sign of something {origins[origin]}?"
            )
            soundness = consultant.opinion(check).yes
        return Origin(origin=origin, score=round(opinion.yes * soundness, 3), reason=opinion.reason)

    return tuple(sorted(consultant.each(weighed, list(origins)), key=lambda each: -each.score))
