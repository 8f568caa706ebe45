"""From light to a picture, as a small camera's lens and processing make it."""

import cv2
import numpy as np

from edge.vision.images import Image
from sim.scene.ground import Texture
from sim.scene.relief import blurred, noise

WOBBLE_PX = 0.9
DRONE_CHANCE = 0.5
"""How often it is a drone's tiny camera, which is softer, overexposes, and smooths and sharpens harder."""


def develop(light: Texture, rng: np.random.Generator) -> Image:
    is_drone = rng.random() < DRONE_CHANCE
    light = _through_lens(light, rng.uniform(0.9, 1.7) if is_drone else rng.triangular(0.35, 0.5, 1.2), rng)
    # The camera exposes for dark leaves, which often bleaches the sunlit fruit.
    level = rng.uniform(0.26, 0.5) if is_drone else rng.triangular(0.06, 0.22, 0.4)
    gains = level / light.mean() * rng.lognormal(0, 0.04, 3)
    gains *= np.array([1.15, 1, 0.75]) ** rng.triangular(-0.6, -0.1, 0.9)  # the white balance
    exposed = light * gains.astype(np.float32)
    toe, shoulder = rng.uniform(0.005, 0.09), rng.uniform(1.1, 1.9)
    image = cv2.pow(np.tanh(shoulder * exposed**2 / (exposed + toe)), 1 / 2.2)
    image += rng.triangular(0, 0.005, 0.03) * rng.standard_normal(image.shape, np.float32)
    stored = cv2.cvtColor(cv2.convertScaleAbs(image.clip(0, 1), alpha=255), cv2.COLOR_RGB2YCrCb)

    # Noise reduction smears colour and flattens fine detail, and then sharpening draws haloes round edges.
    brightness, *colours = cv2.split(stored)
    if is_drone or rng.random() < 0.3:
        brightness = cv2.bilateralFilter(brightness, 5, rng.uniform(8, 45), 3)
    amount = rng.uniform(0.6, 1.8) if is_drone else rng.triangular(0, 0.3, 1.2)
    soft = cv2.GaussianBlur(brightness, (0, 0), rng.uniform(1.8, 3.5) if is_drone else rng.uniform(1, 2))
    brightness = cv2.addWeighted(brightness, 1 + amount, soft, -amount, 0)
    smear_px = rng.uniform(0.4, 2.6)
    merged = cv2.merge([brightness, *(cv2.GaussianBlur(each, (0, 0), smear_px) for each in colours)])
    return np.asarray(cv2.cvtColor(merged, cv2.COLOR_YCrCb2RGB), np.uint8)


def _through_lens(light: Texture, blur_px: float, rng: np.random.Generator) -> Texture:
    # No real leaf or berry has a perfect outline.
    y, x = np.indices(light.shape[:2], np.float32)
    moved = [each + WOBBLE_PX * noise(rng, x.shape, 7) for each in (x, y)]
    bent = cv2.remap(light, moved[0], moved[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    glare = rng.triangular(0, 0.05, 0.3)
    focused = blurred(bent, blur_px)
    return np.asarray((1 - glare) * focused + glare * blurred(bent, 5), np.float32)
