"""What each subcommand does."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from lightning import seed_everything

from historical_recon.contract.description import ANY, COLORIZED, COLORIZER, GREY, RGB, SEGMENTER, Description
from historical_recon.errors import InputError, OutputError

from . import presets
from .data.later_footprints import without_later_buildings
from .data.loading import Sources, load_scenes
from .data.scene import Scene, digest_of, seen_by_either
from .data.split import split_by_area
from .export import export
from .fitting import Hardware, fit
from .lessons.colorizing import Colorizing
from .lessons.lesson import Course, Lesson
from .lessons.segmenting import Segmenting
from .networks.blueprint import TRANSFORMER, Blueprint
from .output import write_json
from .presets import Recipe
from .weights import MODEL, REPORT, STARTERS, Trained, weights_file

IMAGENET_CREDIT, DINO_CREDIT = "Encoder pretrained on ImageNet", "DINOv2, Meta AI, Apache 2.0"


def train(options: Namespace) -> None:
    task = options.command
    labelled = task == SEGMENTER
    recipe = _recipe(options, presets.SEGMENTER_RECIPES if labelled else presets.COLORIZER_RECIPES)
    blueprint, description = presets.BLUEPRINTS[task, options.preset], presets.DESCRIPTIONS[task, options.preset]
    architecture = vars(options).get("architecture") or blueprint.architecture
    chosen = replace(blueprint, architecture=architecture, encoder=options.encoder or blueprint.encoder)
    if chosen != blueprint:
        blueprint = replace(chosen, fine=False)
    if labelled:
        description = replace(description, input_kind=options.input or description.input_kind)
    _check_batch(blueprint, recipe)
    scenes = load_scenes(Sources(options.data, options.department, options.resolution), labelled)
    colorizer = colorizer_for(description, options.colorizer if labelled else None, scenes[0].resolution_m)
    credit = DINO_CREDIT if "dinov2" in blueprint.encoder else IMAGENET_CREDIT
    credits = (credit,) * bool(options.pretrained and blueprint.encoder)
    description = _trained_on(replace(description, credits=credits), scenes, colorizer, options.credit)
    split = split_by_area(scenes, recipe.validation_share, labelled, recipe.seed)
    trained = replace(Trained.new(blueprint, description, options.pretrained), seen=split.seen)
    course = Course(trained, split, digest_of(scenes), recipe, options.out, options.workers, colorizer)
    _teach(Segmenting(course) if labelled else Colorizing(course), options)


def finetune(options: Namespace) -> None:
    start = options.start or STARTERS[SEGMENTER]
    if options.out.resolve() in (start.resolve(), start.resolve().parent):
        raise OutputError(f"'{options.out}' holds the weights to start from: choose another --out.")
    trained = Trained.load(start, SEGMENTER)
    recipe, description = _recipe(options, presets.FINETUNING_RECIPES), trained.description
    if trained.blueprint.architecture == TRANSFORMER:
        recipe = replace(recipe, uses_muon=False)  # which has one rate for all blocks
    _check_batch(trained.blueprint, recipe)
    sources = Sources(options.data, options.department, description.resolution_m, options.resolution)
    scenes = load_scenes(sources, labelled=True)
    colorizer = colorizer_for(description, options.colorizer, description.resolution_m)
    for network in (trained, colorizer):
        if network:
            network.network.to(Hardware(options.device).accelerator())
    later = [scene for scene in scenes if _has_later_footprints(scene, options.footprints)]
    notes, tiles = {}, f"{digest_of(scenes)}, {len(later)} later"
    if later:
        sifted = without_later_buildings(later, trained.model(colorizer))
        scenes = [sifted.scenes[later.index(scene)] if scene in later else scene for scene in scenes]
        notes = {"doubted_share": sifted.doubted_share}
        print(f"{sifted.doubted_share:.0%} of the footprints' area is left out, as it may not yet have been built.")
    if description.input_kind == ANY and not any(scene.tone.has_colour for scene in scenes):
        description = replace(description, input_kind=GREY)  # it will forget colour
    description = _trained_on(description, scenes, colorizer, options.credit)
    split = split_by_area(scenes, recipe.validation_share, True, recipe.seed, trained.seen)
    adapted = replace(trained, description=description, seen=seen_by_either(trained.seen, split.seen))
    _teach(
        Segmenting(Course(adapted, split, tiles, recipe, options.out, options.workers, colorizer, trained.description)),
        options,
        notes,
    )


def export_weights(options: Namespace) -> None:
    if options.out.resolve() in (weights_file(path).resolve() for path in (options.weights, options.average) if path):
        raise OutputError(f"'{options.out}' holds the weights to export, which would be lost: choose another --out.")
    trained = Trained.load(options.weights, SEGMENTER if options.threshold or options.soften else None)
    if options.average:
        trained = trained.averaged_with(Trained.load(options.average))
    if options.soften:
        if trained.description.input_kind not in (GREY, ANY):
            raise InputError(
                f"The segmenter takes {trained.description.input_kind} input, and no grey: leave out --soften."
            )
        trained = replace(trained, description=replace(trained.description, softening=options.soften))
    if options.threshold:
        trained.recalibrate(options.threshold)
    if options.out.suffix == ".safetensors":
        trained.save(options.out, options.half)
        print(f"Wrote '{options.out}'.")
    elif options.out.suffix == ".onnx":
        print(f"Wrote '{options.out}'. It is within {export(trained, options.out, options.half):.1g} of PyTorch.")
    else:
        raise OutputError(f"'{options.out}' does not end in .onnx or .safetensors: change its ending.")


def colorizer_for(description: Description, weights: Path | None, resolution_m: float) -> Trained | None:
    if description.input_kind != COLORIZED:
        if weights:
            raise InputError(f"The segmenter takes {description.input_kind} input: leave out --colorizer.")
        return None
    colorizer = Trained.load(weights or STARTERS[COLORIZER], COLORIZER)
    description.check_colorizer(colorizer.description, resolution_m, "give it as --colorizer")
    return colorizer


def _check_batch(blueprint: Blueprint, recipe: Recipe) -> None:
    if blueprint.architecture == "deeplabv3+" and recipe.batch < 2:
        raise InputError("DeepLabV3+ normalises over a batch: give --batch 2 or more.")


def _has_later_footprints(scene: Scene, stated: str | None) -> bool:
    """Masks without a manifest were made for their images."""
    return stated == "today" if stated else bool(scene.manifest and not scene.manifest.drawn_on_image)


def _recipe(options: Namespace, recipes: dict[str, Recipe]) -> Recipe:
    chosen = {field.name: value for field in fields(Recipe) if (value := vars(options).get(field.name)) is not None}
    recipe = replace(recipes[options.preset], **chosen)
    if (drawn_share := vars(options).get("drawn_share")) is not None:
        recipe = replace(recipe, augmentation=replace(recipe.augmentation, drawn_share=drawn_share))
    seed_everything(recipe.seed, verbose=False)
    return recipe


def _trained_on(
    description: Description, scenes: Sequence[Scene], colorizer: Trained | None, credits: Sequence[str]
) -> Description:
    for scene in scenes:
        if description.input_kind == RGB and not scene.tone.has_colour:
            raise InputError(f"The tiles of '{scene.name}' are grey, and the segmenter takes RGB: use another input.")
    names, credits = (scene.name.partition("/")[0] for scene in scenes), [*(scene.credit for scene in scenes), *credits]
    return replace(
        description.also_trained_on(names, credits),
        resolution_m=scenes[0].resolution_m,
        colorizer=colorizer.description.identity if colorizer else "",
    )


def _teach(lesson: Lesson, options: Namespace, notes: dict[str, float] | None = None) -> None:
    blocks, folder = lesson.course.split.block_counts, lesson.course.folder
    if not fit(lesson, Hardware(options.device, options.devices, options.nodes, options.precision)):
        return
    if not ((folder / MODEL).exists() and (folder / REPORT).exists()):  # it may have been recalibrated since
        export(Trained.load(folder), folder / MODEL)
    before = {"before": lesson.before} if lesson.before else {}
    write_json(folder / REPORT, {**before, "best": lesson.best, "blocks": blocks, **(notes or {})})
    measure, best = lesson.MEASURE, lesson.best
    change = f"went from {lesson.before[measure]:.3f} to" if before else "is"
    print(f"On held-out ground, {measure} {change} {best[measure]:.3f}.")
    if not best["epoch"]:
        print("No epoch did better than the start, so the model is the one that you began with.")
    print(f"In QGIS, choose '{folder / MODEL}' as the model.")
