"""An endless, seeded supply of augmented crops. A crop depends on its number alone, so that a run can resume."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset, Sampler

from historical_recon.contract.colour import chroma_of
from historical_recon.contract.description import ANY, COLORIZED, COLORIZER, RGB, Description
from historical_recon.contract.normalisation import Bands, Tone
from historical_recon.contract.prediction import network_input

from .drawn_towns import with_town
from .film import PAPER_GRAIN, Emulsion, aged, overcast, with_grain
from .scene import BLOCK, BUILT, NO_DATA, OPEN, Scene, label_counts
from .split import Spot, spots_of

COLOUR_SHARE = 0.3  # of the crops for a segmenter of both kinds: film is the harder one
OWN_TONE_SHARE = 0.15  # as if the crop were the whole photograph, which may be all field or all town
COUNTRY_WEIGHT, TOWN_SHARE = 0.15, 0.15
TONE_PIXELS = 512
MOST_TURN = 45
Layers = tuple[Bands, Bands]  # the image, and the shares of each pixel that are open, built and valid


@dataclass(frozen=True)
class Augmentation:
    """The default is the paper's: flips, quarter turns, and grain on synthetic grey."""

    film_share: float = 0
    film_strength: float = 1
    zoom: float = 1  # at most, either way. Above 1, crops are also turned a little further.
    favours_buildings: bool = False
    upright_share: float = 0  # of the crops, whose north stays near the top, so that shadows fall as they do in truth
    crowded_share: float = 0  # of the crops, which get the buildings of other crops too, as old towns are dense
    drawn_share: float = 0  # of the crops, on which an invented town is drawn
    overcast_share: float = 0  # of the crops, whose shadows are filled in
    softening: float = 0  # at most, in pixels, of plain and aged grey alike, so that a little blur is no sign of film
    roof_weights: tuple[float, float] = (1, 1)  # in plain crops and in those like film
    blank_weight: float = 0  # of pixels with no data, as open ground, or a network takes every blank for a flat roof


class Crops(Dataset):
    """The `target`, each pixel's `weight`, and the network's `input`, or else the grey `image` to be colorized."""

    def __init__(
        self, scenes: Sequence[Scene], description: Description, side: int, augmentation: Augmentation, seed: int
    ) -> None:
        self.description, self.side, self.augmentation, self.seed = description, side, augmentation, seed
        self.labelled = description.task != COLORIZER
        self.spots = spots_of(scenes, self.labelled)
        counts = np.array([label_counts(scene.blocks[key]) for scene, key in self.spots])
        usable = counts[:, : BUILT + 1 if self.labelled else NO_DATA].sum(axis=1)
        self._built, self._scene_numbers = counts[:, BUILT], np.array([id(scene) for scene, _ in self.spots])
        self.pixels = int(usable.sum())
        if augmentation.favours_buildings:
            usable = COUNTRY_WEIGHT * usable + np.minimum(counts[:, BUILT] / TOWN_SHARE, usable)
        self._chances = np.cumsum(usable) / usable.sum()

    def __getitem__(self, number: int) -> dict[str, np.ndarray]:
        generator = np.random.default_rng([self.seed, number])
        scene, (image, shares) = self._compose(generator)
        valid = shares[..., 2] > 0.99
        as_film = generator.random() < self.augmentation.film_share
        developed, tone = self._develop(scene, image, valid, as_film, generator)
        labelled = shares[..., 0] + shares[..., 1]
        if self.labelled:
            target = (valid * shares[..., 1] / np.maximum(labelled, 1e-6))[None]
            weight = labelled * valid + np.float32(self.augmentation.blank_weight) * (shares[..., 2] == 0)
            weight *= 1 + (self.augmentation.roof_weights[as_film] - 1) * target[0]
        else:
            target, weight = chroma_of(255 * image.transpose(2, 0, 1)), valid.astype(np.float32)
        crop = {"target": np.ascontiguousarray(target), "weight": weight[None]}
        if self.description.input_kind == COLORIZED:
            figures = np.array([*tone.means, tone.deviation], np.float32)
            return crop | {"image": developed, "valid": valid, "tone": figures}
        return crop | {"input": network_input(self.description, developed, valid, tone)}

    def _compose(self, generator: Generator) -> tuple[Scene, Layers]:
        augmentation, index = self.augmentation, int(np.searchsorted(self._chances, generator.random()))
        upright = generator.random() < augmentation.upright_share
        zoom, turn = 1.0, 0.0 if upright else 90.0 * int(generator.integers(4))
        if augmentation.zoom > 1 and generator.random() < 0.75:  # the others stay as sharp as they are
            zoom = augmentation.zoom ** generator.uniform(-0.8, 1)
            turn += generator.uniform(-MOST_TURN, MOST_TURN)
        scene, pose = self.spots[index][0], (zoom, turn, int(generator.choice([-1, 1])))
        layers = self._cut(self.spots[index], *pose, generator)
        if generator.random() < augmentation.crowded_share:
            # Of the same scene and in the same pose, so that all shadows fall one way.
            chances = self._built * (self._scene_numbers == self._scene_numbers[index]) + 1e-9 * (
                np.arange(len(self.spots)) == index
            )
            for other in generator.choice(len(chances), generator.integers(1, 3), p=chances / chances.sum()):
                layers = _crowded(layers, self._cut(self.spots[other], *pose, generator), generator)
        if augmentation.drawn_share and generator.random() < augmentation.drawn_share:
            layers = _built_over(layers, scene, scene.resolution_m / zoom, generator)
        return scene, layers

    def _cut(self, spot: Spot, zoom: float, turn: float, mirror: int, generator: Generator) -> Layers:
        scene, key = spot
        usable = np.flatnonzero(scene.blocks[key][..., -1] <= (BUILT if self.labelled else NO_DATA - 1))
        row, column = divmod(int(usable[generator.integers(len(usable))]), BLOCK)
        reach = math.ceil(
            self.side / 2 / zoom * (abs(math.cos(math.radians(turn))) + abs(math.sin(math.radians(turn))))
        )
        reach += 2
        square = scene.read(key[0] * BLOCK + row - reach, key[1] * BLOCK + column - reach, 2 * reach)
        square = square[:, ::mirror]
        matrix = cv2.getRotationMatrix2D((reach - 0.5, reach - 0.5), turn, zoom)
        matrix[:, 2] += self.side / 2 - reach
        labels, size = square[..., -1], (self.side, self.side)
        shares = np.dstack([labels == OPEN, labels == BUILT, labels != NO_DATA]) * np.uint8(255)
        image = cv2.warpAffine(np.ascontiguousarray(square[..., :-1]), matrix, size, flags=cv2.INTER_CUBIC)
        return np.atleast_3d(image) / np.float32(255), cv2.warpAffine(shares, matrix, size) / np.float32(255)

    def _develop(
        self, scene: Scene, image: Bands, valid: np.ndarray, as_film: bool, generator: Generator
    ) -> tuple[Bands, Tone]:
        kind, bands = self.description.input_kind, scene.band_count
        grey = kind != RGB and (kind != ANY or generator.random() > COLOUR_SHARE)
        brightness = float(scene.tone.grey().means[0]) / 255
        emulsion = Emulsion.random(generator, bands, grey, brightness) if as_film else Emulsion.neutral(bands, grey)
        sample = scene.sample[:, generator.integers(scene.sample.shape[1], size=TONE_PIXELS)].T / np.float32(255)
        tone = Tone.of(255 * emulsion.expose(sample).T)
        image = emulsion.expose(np.where(valid[..., None], image, sample.mean(axis=0)))
        if self.augmentation.overcast_share and generator.random() < self.augmentation.overcast_share:
            image = overcast(image, generator, tone.deviation / 255)
        if as_film:
            strength = self.augmentation.film_strength * (1 if grey else 0.6)
            image = aged(image, generator, tone.deviation / 255, strength)
        elif grey and bands == 3:
            image = with_grain(
                image, generator, PAPER_GRAIN * (generator.random() if self.augmentation.film_share else 1)
            )
        if grey and self.augmentation.softening:
            image = cv2.GaussianBlur(image, (0, 0), generator.uniform(0.1, self.augmentation.softening))[..., None]
        developed = (255 * image.transpose(2, 0, 1)).astype(np.float32)
        own_tone = as_film and generator.random() < OWN_TONE_SHARE
        return developed, Tone.of(developed[:, valid]) if own_tone else tone


def _crowded(ground: Layers, other: Layers, generator: Generator) -> Layers:
    """The buildings come with a fringe of their ground, so that the seam does not give their outline away."""
    fringe = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(generator.integers(1, 4)) + 1,) * 2)
    cover = cv2.blur(cv2.dilate(np.ascontiguousarray(other[1][..., 1]), fringe), (2, 2))[..., None] * other[1][..., 2:]
    return ground[0] + cover * (other[0] - ground[0]), ground[1] + cover * (other[1] - ground[1])


def _built_over(ground: Layers, scene: Scene, pixel_m: float, generator: Generator) -> Layers:
    sample = scene.sample[:, :: len(scene.sample.T) // TONE_PIXELS + 1].mean(axis=0) / 255
    image, cover, built = with_town(
        ground[0], generator, pixel_m, float(sample.mean()), float(np.quantile(sample, 0.01))
    )
    return image, ground[1] * (1 - cover[..., None]) + np.dstack([cover - built, built, cover])


class CropNumbers(Sampler):
    """New crops for every epoch and every process."""

    def __init__(self, count: int, rank: int, processes: int) -> None:
        self.count, self.rank, self.processes, self.epoch = count, rank, processes, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[int]:
        first = (self.epoch * self.processes + self.rank) * self.count
        return iter(range(first, first + self.count))
