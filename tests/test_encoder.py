import copy
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, StaticEmbedding
from support import SMALL_MODEL, same
from transformers import BertConfig, BertModel

from dejacheck import Index, ModelError
from dejacheck.engine.demo import SAMPLE
from dejacheck.models.encoder import load_encoder
from dejacheck.models.graphs import GRAPH, graph_folder
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.models.torch_backend import load_on_device
from dejacheck.records import FactCheck
from dejacheck.training.distilling import distil

CLAIMS = [FactCheck.model_validate_json(line).claim for line in SAMPLE.read_text("utf-8").splitlines()]


def cosines(encoder, model, role, texts):
    expected = (model.encode_query if role == "query" else model.encode_document)(
        texts, normalize_embeddings=True
    )
    return np.sum(expected * [each.vector for each in encoder.encode(texts, role)], axis=1)


def test_the_default_graph_is_fused_int8_and_agrees_with_float32():
    import onnx

    kinds = [
        node.op_type
        for node in onnx.load(
            graph_folder(DEFAULT_MODEL, "text") / GRAPH, load_external_data=False
        ).graph.node
    ]
    assert kinds.count("QAttention") == 12 and "MatMul" not in kinds
    found = cosines(
        load_encoder(DEFAULT_MODEL), SentenceTransformer(DEFAULT_MODEL, device="cpu"), "query", CLAIMS
    )
    assert found.mean() > 0.99 and found.min() > 0.975


@pytest.fixture(scope="module", params=["prompts", "static"])
def folder_model(request, tmp_path_factory):
    base = SentenceTransformer(SMALL_MODEL, device="cpu")
    if request.param == "static":
        model = SentenceTransformer(modules=[StaticEmbedding(base.tokenizer, embedding_dim=64)], device="cpu")
    else:
        modules = [base[0], Pooling(384, pooling_mode="max", include_prompt=False), Dense(384, 100)]
        prompts = {"query": "find the check of this rumour: ", "document": "archived verdict: "}
        model = SentenceTransformer(modules=modules, prompts=prompts, device="cpu")
    folder = tmp_path_factory.mktemp(request.param)
    model.save(str(folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEJACHECK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield str(folder), model


@pytest.mark.parametrize("role", ["query", "document"])
def test_a_folder_model_keeps_its_own_pooling_and_prompts(folder_model, role):
    name, model = folder_model
    assert cosines(load_encoder(name), model, role, CLAIMS[:14]).min() > 0.985
    # The GPU's code: half precision and padded batches.
    assert cosines(load_on_device(name, "cpu"), model, role, CLAIMS[:14]).min() > 0.999
    assert load_on_device(name, "cpu").spec == load_encoder(name).spec


def test_a_folder_model_serves_an_index(folder_model, tmp_path):
    index = Index(tmp_path / "index", folder_model[0])
    index.add(SAMPLE)
    assert index.search(CLAIMS[2]).hits[0].claim == CLAIMS[2]


def test_a_text_longer_than_the_window_is_read_to_its_end():
    text = " ".join(CLAIMS * 2)
    [encoded] = load_encoder(DEFAULT_MODEL).encode([text], "query")
    assert len(encoded.tokens) == len(encoded.spans) > 1000
    assert encoded.spans[-1, 1] == len(text) and (np.diff(encoded.spans[:, 0]) >= 0).all()


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def test_a_search_never_imports_torch(sample):
    code = f"import sys, dejacheck; dejacheck.Index({sample.location!r}).search('5G')"
    code += "; print('torch' in sys.modules)"
    assert python(code, env=os.environ | {"DEJACHECK_DEVICE": "cpu"}).strip() == "False"


def test_help_loads_no_model_library():
    code = "import sys; from dejacheck.cli.main import app; app(['--help'], standalone_mode=False)"
    code += "; print(*sys.modules)"
    assert not {"torch", "onnxruntime", "tokenizers", "numpy", "tantivy"} & set(python(code).split())


def test_a_folder_that_holds_no_model_is_a_clear_error(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(ModelError, match="Cannot load"):
        Index(tmp_path / "index", str(tmp_path / "model")).add({"claim": "Owls can read"})


def test_the_fast_model_has_its_own_ranker_and_crosses_languages(tmp_path):
    with Index(tmp_path, "fast") as index:
        index.add(SAMPLE, pictures=False)
        assert (index.info().model, index.info().ranker) == ("fast", "fitted")
        assert same(index.search("Drinking hot water with lemon cures cancer")) == ["lemon-cancer-es"]
        assert not same(index.search("Hot water with lemon does not cure cancer"))
        assert index.verify("Wombats produce cube-shaped droppings").verdict == "true"


def test_distilling_brings_a_student_nearer_its_teacher():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 4}
    teacher = BertModel(BertConfig(vocab_size=50, initializer_range=0.2, **sizes)).eval()
    ids = torch.randint(50, (40, 12))

    def error(steps):
        student = copy.deepcopy(teacher)
        student.encoder.layer = distil(teacher, ids.tolist(), 2, steps)
        return (student(ids).last_hidden_state - teacher(ids).last_hidden_state).square().mean()

    assert error(100) < 0.8 * error(2)
