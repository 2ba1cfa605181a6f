# The pipelines that teams train on, audited as training would see them.
datasets:
  ranking-feed:
    path: /data/ranking
    factory: feeds/ranking.py:make # relative to this file
    args: {vocabulary: v3}
    batched: true
    input_pipelines: 4 # one call for each worker; the counts must add up
    repeatable: true # the shuffle is seeded
    splits:
      train: 90000
      stream: {steps: 500} # endless by design
  photo-loader:
    path: /data/photos
    factory: vision.data:make_loader # returns a PyTorch DataLoader
    python: /opt/vision/venv/bin/python # which needs nothing of the auditor
    input_pipelines: 8 # the factory gets `rank` and `world_size`
    splits:
      train: 1281160
