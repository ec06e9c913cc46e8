# Each target sets up what it needs: see scripts/environment.sh.
PYTHON := scripts/python

.PHONY: demo test test-plugin test-training lint bench zip wheel reference

demo:
	$(PYTHON) -m scripts.demo

# Side by side, as the plugin's tests mostly use one core.
test:
	$(PYTHON) -c pass # two environments cannot be made at once
	$(MAKE) --jobs=2 --output-sync test-plugin test-training

test-plugin:
	$(PYTHON) -m pytest

test-training:
	OMP_NUM_THREADS=1 scripts/training_python -m pytest tests_training

lint:
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command as check; check(["--no-logo"])'
	$(PYTHON) -m bandit --quiet --recursive historical_recon

bench:
	$(PYTHON) -m benchmarks.road_speed
	$(PYTHON) -m benchmarks.road_accuracy
	$(PYTHON) -m benchmarks.georeference
	$(PYTHON) -m benchmarks.imagery_speed
	$(PYTHON) -m benchmarks.imagery_accuracy
	$(PYTHON) -m benchmarks.imagery_training
	$(PYTHON) -m benchmarks.findings
	$(PYTHON) -m benchmarks.growth_on_film
	$(PYTHON) -m benchmarks.batch
	$(PYTHON) -m benchmarks.every_algorithm

zip:
	$(PYTHON) -m scripts.make_zip

wheel:
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .

reference:
	$(PYTHON) -m scripts.make_reference
