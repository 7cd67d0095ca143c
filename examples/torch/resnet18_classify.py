"""Classifies an image with ResNet-18, and checks the scores against eager's."""

import argparse

import torch
from PIL import Image
from transformers import AutoModelForImageClassification, ConvNextImageProcessorPil

NAME = "microsoft/resnet-18"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("image", nargs="?", help="by default, a picture of the Mandelbrot set")
args = parser.parse_args()

if args.image:
    image = Image.open(args.image)
else:
    image = Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 40)
batch = ConvNextImageProcessorPil.from_pretrained(NAME)(image.convert("RGB"), return_tensors="pt")
model = AutoModelForImageClassification.from_pretrained(NAME)

with torch.no_grad():
    scores = torch.compile(model, backend="tegula", options={"freeze": True})(**batch).logits
    torch.testing.assert_close(scores, model(**batch).logits, rtol=1e-3, atol=1e-3)

for probability, index in zip(*scores[0].softmax(0).topk(3)):
    print(f"{probability:.1%} {model.config.id2label[int(index)]}")
