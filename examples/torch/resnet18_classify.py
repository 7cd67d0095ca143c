"""Classifies an image with ResNet-18, and checks the scores against eager's."""

import argparse

import timm
import torch
from PIL import Image

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("image", nargs="?", help="by default, a picture of the Mandelbrot set")
args = parser.parse_args()

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
if args.image:
    image = Image.open(args.image)
else:
    image = Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 40)
pixels = prepare(image.convert("RGB"))[None]

with torch.no_grad():
    scores = torch.compile(model, backend="tegula", options={"freeze": True})(pixels)
    torch.testing.assert_close(scores, model(pixels), rtol=1e-3, atol=1e-3)

labels = timm.data.ImageNetInfo()
for probability, index in zip(*scores[0].softmax(0).topk(3)):
    print(f"{probability:.1%} {labels.index_to_description(int(index))}")
