PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test gpu

demo: $(VENV)/installed
	$(BIN)/python -m spacy project run all
	echo "Pat Jones visited Seoul." | $(BIN)/python -m spacy crf tag training/model-best

test: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# Installs nothing, so that it needs no network: it runs in the environment of $(PYTHON).
gpu: export HF_HUB_OFFLINE = 1
gpu:
	$(PYTHON) -c "from spacy_crf_ner.pipeline.loading import select_device; select_device(0)"
	$(PYTHON) -m pytest -q tests/crf tests/gpu; tests=$$?; \
	$(PYTHON) benchmarks/gpu.py && exit $$tests

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
