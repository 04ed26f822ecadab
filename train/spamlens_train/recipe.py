"""A recipe: everything that decides a model, apart from the mail that it is trained on."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from spamlens.errors import SpamlensError
from spamlens_milter.settings_file import Strict, read_settings

BUILT_IN = Path(__file__).parent / "recipes"

Chance = Annotated[float, Field(ge=0, le=1)]
Genre = Literal["person", "firm", "notice", "phishing", "other"]


class Text(Strict):
    teacher: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A Hugging Face encoder with a unigram tokenizer. The student's token vectors are distilled from it."""
    vocabulary: PositiveInt = 72000
    embedding: PositiveInt = 192
    layers: PositiveInt = 1
    max_tokens: PositiveInt = 192


class Image(Strict):
    model: str = "mobilenetv3_small_100.lamb_in1k"
    """A timm network of the MobileNetV3 or EfficientNet family."""
    size: PositiveInt = 192
    tuned_stages: PositiveInt = 2
    """Stages at the top that are fine-tuned. The output of those below is computed once and cached."""
    views: PositiveInt = 4
    """Versions of each picture: the original, and others cropped, recoloured and noisy."""


class Training(Strict):
    steps: PositiveInt = 3000
    batch: PositiveInt = 64
    rate: PositiveFloat = 1e-3
    embedding_rate: PositiveFloat = 1e-2
    image_rate: PositiveFloat = 2e-4
    ham_weight: PositiveFloat = 2
    """How many spams a ham weighs in the loss. This steers the learning; `decision` sets the threshold."""
    token_dropout: Chance = 0.1
    dropout: Chance = 0.1
    validation: Chance = 0.06
    """The share of each set that is kept out of training, to calibrate on."""
    calibration_examples: PositiveInt = 5000


class Decision(Strict):
    cost_ratio: PositiveFloat = 9
    """How many missed spams one flagged ham is worth."""
    spam_share: dict[Literal["TEXT", "IMAGE", "MULTIMODAL"], Annotated[float, Field(gt=0, lt=1)]] = {}
    """By route, the share of spam that the log-odds assume. One half unless given."""


class MailSet(Strict):
    ham: float = Field(0, ge=0)
    spam: float = Field(0, ge=0)
    """How often each label of the set is drawn, relative to other sets. With 0 it is not used."""
    genre: Genre | None = None
    """Decides which senders are made up for it; `data.senders` describes each."""
    old: bool = False
    """From before today's domain lists, whose tiers are therefore masked."""


class Data(Strict):
    sets: dict[str, MailSet] = {}
    """By name: an mbox's file name up to the first dot, or the name of the folder that holds the files."""
    other_sets: float = Field(60, ge=0)
    """What the sets not named above weigh together, for each label."""
    written: float = Field(30, ge=0)
    """The weight of the model-written examples, for each label."""
    drawn_pictures: int = Field(1800, ge=0)
    """Harmless banners, pages and QR codes to draw."""
    pictures: Chance = 0.2
    """The share of examples that are a picture, alone or paired with a text."""
    senders: PositiveInt = 5
    """Senders that each text or picture is given in one step."""
    twins: Chance = 0.3
    """How often a good notice is given a stranger's sender and links, and so becomes spam."""
    noise: Chance = 0.15
    filler: Chance = 0.12


class Recipe(Strict):
    name: str = Field("custom", pattern=r"^[A-Za-z0-9][\w.-]{0,39}$")
    seed: int = Field(1, ge=0)
    width: PositiveInt = 128
    heads: PositiveInt = 4
    fusion_layers: PositiveInt = 1
    text: Text = Text()
    image: Image = Image()
    training: Training = Training()
    decision: Decision = Decision()
    data: Data = Data()
    most_per_set: PositiveInt | None = None

    @model_validator(mode="after")
    def _heads_divide_width(self) -> "Recipe":
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self

    def quick(self) -> "Recipe":
        """The same parts, small enough for a smoke run."""
        return self.model_copy(
            update={
                "most_per_set": 40,
                "text": self.text.model_copy(update={"vocabulary": 1500}),
                "image": self.image.model_copy(update={"views": 1}),
                "training": self.training.model_copy(update={"steps": 40, "batch": 32, "calibration_examples": 200}),
                "data": self.data.model_copy(update={"drawn_pictures": min(self.data.drawn_pictures, 12)}),
            }
        )


def load_recipe(name: str) -> Recipe:
    """A built-in recipe by its name, or a YAML file."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    if name not in built_in and not Path(name).is_file():
        raise SpamlensError(f"{name} is neither a file nor a built-in recipe. Those are: {', '.join(built_in)}.")
    return read_settings(built_in.get(name, Path(name)), Recipe)
