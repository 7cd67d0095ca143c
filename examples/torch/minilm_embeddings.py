"""Ranks sentences by their MiniLM embeddings, and checks those against eager's."""

import torch
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
QUERY = "What keeps the rain out of a house?"
SENTENCES = [
    "The compiler fuses elementwise operations.",
    "Overlapping clay tiles make a roof watertight.",
    "She plays the cello on Sundays.",
]

tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME)


def embed(**batch: torch.Tensor) -> torch.Tensor:
    states = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
    return torch.nn.functional.normalize(states.sum(1))


batch = tokenizer([QUERY, *SENTENCES], padding=True, return_tensors="pt")
with torch.no_grad():
    embeddings = torch.compile(embed, backend="tegula", fullgraph=True)(**batch)
    torch.testing.assert_close(embeddings, embed(**batch), rtol=1e-4, atol=1e-5)

similarities = (embeddings[1:] @ embeddings[0]).tolist()
for similarity, sentence in sorted(zip(similarities, SENTENCES), reverse=True):
    print(f"{similarity:5.2f} {sentence}")
