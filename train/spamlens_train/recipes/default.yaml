# The recipe of the shipped model. Keys that are left out have the defaults in spamlens_train/recipe.py.
name: spamlens
seed: 1
width: 128

text:
  teacher: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  layers: 1

image:
  model: mobilenetv3_small_100.lamb_in1k

training:
  steps: 5000
  token_dropout: 0.25
  embedding_rate: 0.005

decision:
  cost_ratio: 9
  # Chosen on the development sets, so that at most 1% of their ham is flagged.
  spam_share: {TEXT: 0.25, IMAGE: 0.07, MULTIMODAL: 0.42}

data:
  written: 46
  pictures: 0.14
  # The public sets of the model card. A set of your own needs no entry.
  # Within a language or a format, both labels weigh about the same, so that neither is a sign of spam.
  sets:
    spamassassin: {ham: 11, spam: 10, old: true}
    enron-raw: {ham: 2, spam: 5, old: true, genre: person}
    enron: {ham: 4, spam: 4, old: true, genre: person}
    lingspam: {ham: 1.5, spam: 1, old: true, genre: person}
    phishing-2005: {spam: 1.5, old: true, genre: phishing}
    sms: {ham: 1.5, spam: 1.5, genre: person}
    sms-translated: {ham: 7, spam: 6, genre: person}
    chinese: {ham: 11, spam: 11, genre: person}
    persian: {ham: 2, spam: 2, genre: person}
    russian: {ham: 1.5, spam: 1.5, genre: person}
    modern-spam: {spam: 6}
    phishing-text: {spam: 7, genre: phishing}
    lists: {ham: 4, genre: person}
    letters: {ham: 4, genre: person}
    bounces: {ham: 2, genre: person}
    newsletters: {ham: 6, genre: firm}
    templates: {ham: 5, genre: notice}
    # Pictures are weighed among themselves.
    ish: {ham: 2, spam: 4}
    dredze: {ham: 6, spam: 6}
    logos: {ham: 1.5}
    screenshots: {ham: 2}
    receipts: {ham: 1}
    charts: {ham: 1.5}
    memes: {ham: 1}
    banners: {ham: 4}
    qr: {ham: 0.3}
    # Not used: the first three hold pictures that are innocent to the eye, and the last is for non-commercial use.
    dredze-archive: {}
    challenge1: {}
    challenge2: {}
    phishing-pot: {}
