name: sample
seed: 1
width: 16
heads: 4
fusion_layers: 1
text:
  teacher: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  vocabulary: 1500
  embedding: 8
  layers: 1
  max_tokens: 192
image:
  model: test_efficientnet
  size: 64
  tuned_stages: 2
  views: 4
training:
  steps: 3000
  batch: 64
  rate: 0.001
  embedding_rate: 0.01
  image_rate: 0.0002
  ham_weight: 2
  token_dropout: 0.1
  dropout: 0.1
  validation: 0.06
  calibration_examples: 5000
decision:
  cost_ratio: 9
  spam_share: {}
data:
  sets: {}
  other_sets: 60
  written: 30
  drawn_pictures: 1800
  pictures: 0.2
  senders: 5
  twins: 0.3
  noise: 0.15
  filler: 0.12
most_per_set: null
