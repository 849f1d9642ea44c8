"""Train a small PyTorch model, with its forward and backward graphs compiled by hloom."""

import torch
from torch import nn

torch.manual_seed(0)
points = torch.randn(512, 2)
inside = (points.norm(dim=1) < 1.2).long()

model = nn.Sequential(nn.Linear(2, 32), nn.GELU(), nn.Dropout(0.1), nn.Linear(32, 2))
compiled = torch.compile(model, backend="hloom")

optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
for _ in range(100):
    optimizer.zero_grad()
    nn.functional.cross_entropy(compiled(points), inside).backward()
    optimizer.step()

model.eval()
with torch.no_grad():
    accuracy = (compiled(points).argmax(dim=1) == inside).float().mean()
print(f"accuracy: {accuracy:.3f}")
