# make submit | score | compare [DATA=dir] [MODEL=name] [SET="key=value ..."] [SEED=n] [ADAPT=1] [LIMIT=n] [FORCE=1] [PLUGIN=module:Class]
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# DATA is passed on only when it was given, because a missing default means "use the sample".
DATA_OPTION = $(if $(DATA),--data "$(DATA)")
PLUGINS = $(foreach plugin,$(PLUGIN),--plugin "$(plugin)")
OPTIONS = $(DATA_OPTION) $(if $(MODEL),--model "$(MODEL)") $(PLUGINS)
SETTINGS = $(foreach pair,$(SET),--set "$(pair)")
FORCE_OPTION = $(if $(filter-out 0,$(FORCE)),--force)
NEEDS_SPACY = $(findstring sentence-lstm,$(MODEL) $(SET))$(findstring combined-lstm,$(MODEL) $(SET))
# For the targets that cannot run on the sample.
DATA_FOLDER = $(or $(DATA),data)
CORPUS = $(DATA_FOLDER)/corpus
OFFICIAL_TRAIN = $(firstword $(wildcard $(DATA_FOLDER)/*/subtaskC_train.jsonl) $(DATA_FOLDER)/subtaskC_train.jsonl)
# Make would take these from the environment, where such names are common. They count only on the command line.
START =
OUT =
TEACHER =
DETECTOR_FILES = $(foreach file,$(sort $(wildcard $(CORPUS)/train/*.jsonl $(CORPUS)/calibration/*.jsonl)) $(OFFICIAL_TRAIN),--train "$(file)")
DETECTOR_OPTIONS = $(DETECTOR_FILES) $(if $(SEED),--seed "$(SEED)") $(FORCE_OPTION)
NEEDS_CORPUS = @test -f "$(CORPUS)/corpus.json" || { echo 'There is no corpus in $(CORPUS): run make corpus first.' >&2; exit 2; }
NEEDS_POLISHED = @test -f "$(CORPUS)/calibration/polished.jsonl" || { echo 'The corpus in $(CORPUS) lacks calibration/polished.jsonl, which sets the threshold: run make corpus again.' >&2; exit 2; }
BENCHMARK_OPTIONS = $(DATA_OPTION) $(SETTINGS) $(if $(MODELS),--models $(MODELS)) $(if $(TEXTS),--texts "$(TEXTS)") \
  $(if $(FILES),--files $(FILES)) $(if $(MIRROR),--mirror "$(MIRROR)") $(if $(filter-out 0,$(PUBLISH)),--publish)
# Runs the parts that ONLY names, or else those given, each in a process of its own.
BENCHMARK = @for part in $(or $(ONLY),$(1)); do $(BIN)/python benchmarks/run.py $$part $(BENCHMARK_OPTIONS) || exit; done

.PHONY: help install stylometry data corpus submit score compare detector detector-stage detector-small results test bench

help:
	@echo 'make submit  [DATA=dir] [MODEL=name|folder] [SET="k=v ..."] train if needed, predict, check, zip'
	@echo 'make score   [DATA=dir] [MODEL=name]                        the results table, and the error browser'
	@echo 'make compare [DATA=dir] [MODELS="name or folder ..."]       compare systems on every labelled file'
	@echo '             [LIMIT=n]                                      the most texts of a file; 0 scores every text'
	@echo 'make corpus  [DATA=dir] [MIRROR=dir|url]                    build the corpus of many domains'
	@echo 'make results | bench [DATA=dir] [ONLY="part ..."]           measure again: docs/results.md lists the parts'
	@echo 'make detector-stage [START=name|folder] [OUT=folder]        train a detector further, for about two hours'
	@echo 'make detector-small [TEACHER=name|folder] [OUT=folder]      distil a detector'
	@echo 'make data | install | stylometry | test | detector'
	@echo 'FORCE=1 lets a target replace files that it did not write, or that were edited since'

install: .venv/.installed
stylometry: .venv/.stylometry

data: install
	@$(BIN)/semeval-c download $(SOURCE) $(if $(DATA),--out "$(DATA)") $(FORCE_OPTION)

corpus: install
	@$(BIN)/semeval-c corpus --out "$(CORPUS)" $(if $(MIRROR),--mirror "$(MIRROR)") $(FORCE_OPTION)

submit: install $(if $(NEEDS_SPACY),stylometry)
	@$(BIN)/semeval-c submit $(OPTIONS) $(if $(SEED),--seed "$(SEED)") $(if $(filter-out 0,$(ADAPT)),--adapt) $(SETTINGS) $(FORCE_OPTION)

score: install
	@$(BIN)/semeval-c score-submission $(OPTIONS) $(FORCE_OPTION)

compare: install $(if $(or $(MODELS),$(DATA),$(wildcard data)),stylometry)
	@$(BIN)/semeval-c compare-folder $(DATA_OPTION) $(PLUGINS) $(foreach name,$(MODELS) $(MODEL),--model "$(name)") $(if $(LIMIT),--limit "$(LIMIT)") $(FORCE_OPTION)

bench: install $(if $(filter words,$(ONLY)),stylometry) $(if $(filter essays,$(ONLY)),.venv/.dev)
	$(call BENCHMARK,speed)

results: stylometry
	$(call BENCHMARK,tuesents ablation ours)

detector: install
	$(NEEDS_CORPUS)
	$(NEEDS_POLISHED)
	$(BIN)/semeval-c train robust --set preset=detector $(SETTINGS) $(DETECTOR_OPTIONS) --out "$(or $(OUT),src/semeval_c/detector)"

detector-stage: install
	$(NEEDS_CORPUS)
	$(NEEDS_POLISHED)
	$(BIN)/semeval-c train robust --set preset=detector-stage-2 --set "start=$(or $(START),detector)" $(SETTINGS) $(DETECTOR_OPTIONS) --out "$(or $(OUT),runs/detector-stage)"

detector-small: install
	$(NEEDS_CORPUS)
	$(NEEDS_POLISHED)
	$(BIN)/semeval-c train compact --set preset=detector --set "teacher=$(or $(TEACHER),detector)" $(SETTINGS) $(DETECTOR_OPTIONS) --out "$(or $(OUT),src/semeval_c/detector-small)"

test: .venv/.dev stylometry
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@echo 'Installing into .venv; the first time takes a few minutes.' >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP) --editable '.[stylometry]'
	@touch $@

.venv/.dev: .venv/.installed
	@$(PIP) --editable '.[stylometry,dev]'
	@touch $@

# spaCy fetches its pipeline from GitHub. Where that fails, conda-forge has the same files.
.venv/.stylometry: .venv/.installed
	@if ! $(BIN)/python -c 'import spacy' 2>/dev/null; then \
	  echo 'The stylometry extra needs Python 3.12 or older: remove .venv and pass PYTHON=python3.12.' >&2; \
	elif $(BIN)/python -c 'import en_core_web_sm' 2>/dev/null \
	  || PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m spacy download en_core_web_sm --quiet 2>.venv/spacy.log; then \
	  touch $@; \
	elif rm -rf .venv/conda && micromamba create --yes --quiet --no-deps --prefix "$(CURDIR)/.venv/conda" \
	  --channel conda-forge spacy-model-en_core_web_sm; then \
	  find .venv/conda -name 'en_core_web_sm*' -prune -exec cp -RL {} .venv/lib/python3*/site-packages/ ';' \
	  && rm -rf .venv/conda && touch $@; \
	else \
	  echo 'Could not install en_core_web_sm from GitHub (see .venv/spacy.log) or with micromamba.' >&2; exit 1; \
	fi
