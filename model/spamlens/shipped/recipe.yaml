name: spamlens
seed: 1
width: 128
heads: 4
fusion_layers: 1
text:
  teacher: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  vocabulary: 72000
  embedding: 192
  layers: 1
  max_tokens: 192
image:
  model: mobilenetv3_small_100.lamb_in1k
  size: 192
  tuned_stages: 2
  views: 4
training:
  steps: 5000
  batch: 64
  rate: 0.001
  embedding_rate: 0.005
  image_rate: 0.0002
  ham_weight: 2
  token_dropout: 0.25
  dropout: 0.1
  validation: 0.06
  calibration_examples: 5000
decision:
  cost_ratio: 9.0
  spam_share:
    TEXT: 0.25
    IMAGE: 0.07
    MULTIMODAL: 0.42
data:
  sets:
    spamassassin:
      ham: 11.0
      spam: 10.0
      genre: null
      old: true
    enron-raw:
      ham: 2.0
      spam: 5.0
      genre: person
      old: true
    enron:
      ham: 4.0
      spam: 4.0
      genre: person
      old: true
    lingspam:
      ham: 1.5
      spam: 1.0
      genre: person
      old: true
    phishing-2005:
      ham: 0
      spam: 1.5
      genre: phishing
      old: true
    sms:
      ham: 1.5
      spam: 1.5
      genre: person
      old: false
    sms-translated:
      ham: 7.0
      spam: 6.0
      genre: person
      old: false
    chinese:
      ham: 11.0
      spam: 11.0
      genre: person
      old: false
    persian:
      ham: 2.0
      spam: 2.0
      genre: person
      old: false
    russian:
      ham: 1.5
      spam: 1.5
      genre: person
      old: false
    modern-spam:
      ham: 0
      spam: 6.0
      genre: null
      old: false
    phishing-text:
      ham: 0
      spam: 7.0
      genre: phishing
      old: false
    lists:
      ham: 4.0
      spam: 0
      genre: person
      old: false
    letters:
      ham: 4.0
      spam: 0
      genre: person
      old: false
    bounces:
      ham: 2.0
      spam: 0
      genre: person
      old: false
    newsletters:
      ham: 6.0
      spam: 0
      genre: firm
      old: false
    templates:
      ham: 5.0
      spam: 0
      genre: notice
      old: false
    ish:
      ham: 2.0
      spam: 4.0
      genre: null
      old: false
    dredze:
      ham: 6.0
      spam: 6.0
      genre: null
      old: false
    logos:
      ham: 1.5
      spam: 0
      genre: null
      old: false
    screenshots:
      ham: 2.0
      spam: 0
      genre: null
      old: false
    receipts:
      ham: 1.0
      spam: 0
      genre: null
      old: false
    charts:
      ham: 1.5
      spam: 0
      genre: null
      old: false
    memes:
      ham: 1.0
      spam: 0
      genre: null
      old: false
    banners:
      ham: 4.0
      spam: 0
      genre: null
      old: false
    qr:
      ham: 0.3
      spam: 0
      genre: null
      old: false
    dredze-archive:
      ham: 0
      spam: 0
      genre: null
      old: false
    challenge1:
      ham: 0
      spam: 0
      genre: null
      old: false
    challenge2:
      ham: 0
      spam: 0
      genre: null
      old: false
    phishing-pot:
      ham: 0
      spam: 0
      genre: null
      old: false
  other_sets: 60
  written: 46.0
  drawn_pictures: 1800
  pictures: 0.14
  senders: 5
  twins: 0.3
  noise: 0.15
  filler: 0.12
most_per_set: null
