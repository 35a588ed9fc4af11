"""The model registry, which alone knows who holds the champion alias."""

import re
from dataclasses import dataclass
from typing import Self

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

CHAMPION = "champion"
WITHDRAWN_TAG = "withdrawn"
WON_TAG, REPLACED_TAG = "regimecast.won", "regimecast.replaced"
_CROWNED_TAG = "regimecast.champion"
"""On the model: the version to which regimecast last gave the alias."""


def has_won(version: ModelVersion) -> bool:
    """Whether it was given the alias when it was registered. Release 0.1 said so only in its description."""
    if WON_TAG in version.tags:
        return bool(version.tags[WON_TAG] == "True")
    ratio = re.search(r"CRPS is (\d+\.\d+) times", version.description or "")
    return float(ratio[1]) <= 1.01 if ratio else version.description == "It passed its data checks."


@dataclass(frozen=True)
class Registry:
    """A target's registered model, as it stood when read."""

    mlflow: MlflowClient
    name: str
    champion: ModelVersion | None = None
    chosen_by_hand: bool = False

    @classmethod
    def read(cls, mlflow: MlflowClient, name: str) -> Self:
        try:
            model = mlflow.get_registered_model(name)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return cls(mlflow, name)
            raise
        if CHAMPION not in model.aliases:
            return cls(mlflow, name)
        number = str(model.aliases[CHAMPION])
        by_hand = model.tags.get(_CROWNED_TAG, number) != number
        return cls(mlflow, name, mlflow.get_model_version(name, number), by_hand)

    def versions(self) -> list[ModelVersion]:
        return list(self.mlflow.search_model_versions(f"name = '{self.name}'"))

    def version_of(self, run_id: str) -> ModelVersion | None:
        found = self.mlflow.search_model_versions(f"name = '{self.name}' and run_id = '{run_id}'")
        return found[0] if found else None

    def register(self, run_id: str, promote: bool, reason: str) -> str:
        """Add a finished run's model, and return a sentence on the result."""
        try:
            self.mlflow.create_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        tags = {WON_TAG: str(promote)}
        if promote and self.champion:
            tags[REPLACED_TAG] = str(self.champion.version)
            if self.chosen_by_hand:
                reason += f" It replaces version {self.champion.version}, which was made champion by hand."
        source = f"{self.mlflow.get_run(run_id).info.artifact_uri}/model"
        version = self.mlflow.create_model_version(self.name, source, run_id, tags, description=reason)
        if promote:
            self.crown(int(version.version))
        return f"{self.read(self.mlflow, self.name).standing_of(version)} {reason}"

    def crown(self, number: int) -> None:
        self.mlflow.set_registered_model_alias(self.name, CHAMPION, str(number))
        self.mlflow.set_registered_model_tag(self.name, _CROWNED_TAG, str(number))

    def standing_of(self, version: ModelVersion) -> str:
        subject, chosen = (
            f"Model {self.name} version {version.version}",
            ", chosen by hand" * self.chosen_by_hand,
        )
        if not self.champion:
            return f"{subject} is not the champion: no version has that alias."
        if str(self.champion.version) == str(version.version):
            return f"{subject} is the champion{chosen}."
        return f"{subject} is not the champion: version {self.champion.version} is{chosen}."
