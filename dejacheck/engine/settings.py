"""Which models and weights a new generation gets."""

from dataclasses import replace

from dejacheck.errors import InputError
from dejacheck.models.encoder import load_encoder
from dejacheck.models.images.encoder import load_image_encoder
from dejacheck.models.names import DEFAULT_PICTURE_MODEL, SEQUENCE, full_name
from dejacheck.rerank.shipped import default_adapter, default_fusion
from dejacheck.store.protocol import Settings, Weights


def new_settings(model: str, picture_model: str | None) -> Settings:
    if model.startswith(SEQUENCE) != (picture_model or model).startswith(SEQUENCE) or (
        picture_model and picture_model.startswith(SEQUENCE) and picture_model != model
    ):
        raise InputError(
            f"A {SEQUENCE} model reads text and pictures. Give it as --model, with no --picture-model."
        )
    picture_model = model if model.startswith(SEQUENCE) else picture_model or DEFAULT_PICTURE_MODEL
    if picture_model != DEFAULT_PICTURE_MODEL:
        load_image_encoder(picture_model)  # A wrong name must not be written into the index.
    spec = load_encoder(model).spec
    weights = Weights(default_adapter(spec), fusion=default_fusion(spec, picture_model))
    return Settings(model, spec.fingerprint, weights, picture_model=picture_model)


def rebuilt_settings(old: Settings, model: str | None, picture_model: str | None) -> Settings:
    """Trained weights are kept as long as the models that they were trained on are."""
    kept = None if old.picture_model == old.model else old.picture_model
    settings = new_settings(
        full_name(model) if model else old.model, full_name(picture_model) if picture_model else kept
    )
    if settings.fingerprint == old.fingerprint and old.before_training:
        is_same = settings.picture_model == old.picture_model
        weights, earlier = (
            each if is_same else replace(each, fusion=settings.weights.fusion)
            for each in (old.weights, old.before_training)
        )
        settings = replace(settings, weights=weights, before_training=earlier)
    return settings
