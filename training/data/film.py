"""Make a modern image look like a scan of old film. Images are rows, columns and bands, from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from historical_recon.contract.normalisation import LUMA, Bands

PAPER_GRAIN = 0.02
ORTHOCHROMATIC_SHARE = 0.15  # early film was blind to red


@dataclass(frozen=True, eq=False)
class Emulsion:
    """What happens to each pixel by itself, and so to a whole photograph alike."""

    response: Bands  # bands in, by bands out
    gamma: float = 1
    steepness: float = 0  # of the S-curve that blocks shadows and burns highlights
    pivot: float = 0.5

    @classmethod
    def neutral(cls, bands: int, grey: bool) -> Emulsion:
        return cls(LUMA[:, None] if grey and bands == 3 else np.eye(bands, dtype=np.float32))

    @classmethod
    def random(cls, generator: Generator, bands: int, grey: bool, brightness: float) -> Emulsion:
        if bands == 1:
            response = np.ones((1, 1))
        elif grey:
            blind = generator.random() < ORTHOCHROMATIC_SHARE
            weights = generator.dirichlet([0.2, 2, 3] if blind else [2.5, 2, 0.8])
            # Leaves reflect little of what most films see, and much of what infrared ones do.
            response = (weights + generator.normal(0, 0.4) * np.array([-0.5, 1, -0.5]))[:, None]
        else:
            saturation = generator.uniform(0.35, 1.5)
            response = saturation * np.eye(3) + (1 - saturation) * LUMA[:, None] + generator.normal(0, 0.05, (3, 3))
            response *= generator.uniform(0.9, 1.1, 3) / response.sum(axis=0)
        gamma = float(np.exp(generator.normal(0, 0.35)))
        steepness = generator.uniform(2, 9) * (generator.random() < 0.5)
        return cls(response.astype(np.float32), gamma, steepness, brightness**gamma + generator.normal(0, 0.12))

    def expose(self, image: Bands) -> Bands:
        exposed = (image @ self.response).clip(0, 1) ** np.float32(self.gamma)
        if not self.steepness:
            return exposed
        return 1 / (1 + np.exp(np.float32(self.steepness) * (np.float32(self.pivot) - exposed)))


def with_grain(image: Bands, generator: Generator, deviation: float, size: float = 0) -> Bands:
    grain = generator.standard_normal(image.shape[:2], np.float32)
    if size:
        grain = cv2.GaussianBlur(grain, (0, 0), size)
        grain /= grain.std()
    return image + np.float32(deviation) * grain[..., None]


def overcast(image: Bands, generator: Generator, contrast: float) -> Bands:
    """Lifts the darkest tones to a floor, or past it, and keeps their texture."""
    light = cv2.GaussianBlur(image.mean(axis=2), (0, 0), 0.6)
    floor = np.float32(min(np.quantile(light, generator.uniform(0.1, 0.5)), light.mean() - 0.2 * contrast))
    return image + np.float32(generator.uniform(0.5, 1.3)) * (floor - light).clip(0)[..., None]


def aged(image: Bands, generator: Generator, contrast: float, strength: float) -> Bands:
    """Blur, haze, vignetting and grain, in proportion to the photograph's `contrast`."""
    if generator.random() < 0.75:
        sigmas = strength * generator.uniform(0.2, 1.25) * generator.uniform(0.75, 1.25, 2)  # the aircraft moved
        image = np.atleast_3d(cv2.GaussianBlur(image, (0, 0), sigmas[0], sigmaY=sigmas[1]))
    if generator.random() < 0.25:  # scanners sharpen, and dodged prints lose their broad tones
        broad = np.atleast_3d(cv2.blur(image, (int(generator.choice([3, 5, 15, 41])),) * 2))
        image = image + np.float32(strength * generator.uniform(0.2, 0.9)) * (image - broad)
    haze = (strength * (generator.uniform(-0.25, 0.4) + 0.12 * _field(generator, image))).clip(-0.4, 0.7)
    veil = image.mean() + np.float32(contrast * generator.normal(0.3, 0.8))
    image = image + haze * (veil - image)
    falloff = strength * contrast * (generator.normal(0, 0.35) + 0.2 * _field(generator, image))
    grain = strength * contrast * generator.uniform(0, 0.5) ** 2
    return with_grain(image + falloff, generator, grain, generator.choice([0, 0.5, 0.8]))


def _field(generator: Generator, image: Bands) -> Bands:
    coarse = generator.standard_normal((2, 2), np.float32)
    return cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
