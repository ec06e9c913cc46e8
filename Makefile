# Each target sets up what it needs: see scripts/environment.sh.
PYTHON := scripts/python

.PHONY: demo test lint bench zip wheel reference

demo:
	$(PYTHON) -m scripts.demo

test:
	$(PYTHON) -m pytest
	scripts/training_python -m pytest tests_training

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
