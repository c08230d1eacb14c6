"""Configs: one dataclass serves Python, YAML and flags."""

from collections.abc import Mapping
from importlib import import_module, resources
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import yaml
from jsonargparse import ArgumentParser, Namespace, set_parsing_settings

from biowavenet.errors import InputError, require

Config = TypeVar("Config")

# Without the sentinel, an empty value would pass for any type, and `hold_out:` would quietly mean false.
set_parsing_settings(docstring_parse_attribute_docstrings=True, unset_sentinel=True)


class Parser(ArgumentParser):
    """A parser that reports a mistake as `InputError`, without the usage text."""

    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise InputError(message) from ex


def presets(verb: str) -> dict[str, Path]:
    """The shipped configs of a verb, by name."""
    # These verbs have the same config as `convert`: how to read files.
    owner = "convert" if verb in ("phase", "embed", "detect", "forecast") else verb
    folder = Path(str(resources.files("biowavenet_configs"))) / owner
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(verb: str, name: str | Path) -> Path:
    """A YAML file, or the shipped preset of that name."""
    if Path(name).is_file():
        return Path(name)
    shipped = presets(verb)
    require(
        str(name) in shipped,
        f"Config {name} is not a file. Give a YAML file or a preset of {verb}: {', '.join(shipped)}.",
    )
    return shipped[str(name)]


def read_config(cls: type, path: Path) -> Namespace:
    """The defaults of a config class with the file's values over them."""
    parser = Parser()
    parser.add_class_arguments(cls)
    sections = {
        key for key, value in parser.get_defaults().items(branches=True) if isinstance(value, Namespace)
    }

    def tidy(value: Any, prefix: str = "") -> Any:
        """Drop sections whose lines are all commented out, and spell out `~/` as a shell would."""
        if isinstance(value, dict):
            tidied = {key: tidy(x, f"{prefix}{key}.") for key, x in value.items()}
            return {
                key: x for key, x in tidied.items() if x not in (None, {}) or f"{prefix}{key}" not in sections
            }
        if isinstance(value, list):
            return [tidy(x, prefix) for x in value]
        return str(Path(value).expanduser()) if isinstance(value, str) and value.startswith("~/") else value

    try:
        values = yaml.safe_load(path.read_bytes()) or {}
        require(isinstance(values, dict), "write one `key: value` on each line.")
        return parser.parse_string(yaml.safe_dump(tidy(values), sort_keys=False))
    except (InputError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def build(cls: type[Config], values: Mapping[str, Any], base: Namespace | None = None) -> Config:
    """Call `cls` with plain values, checked against its signature. Keys may be nested or dotted."""
    parser = Parser()
    names = parser.add_class_arguments(cls)
    return instantiate(cls, parser, parser.parse_object(dict(values), base), names)


def instantiate(cls: type[Config], parser: Parser, parsed: Namespace, names: list[str]) -> Config:
    """Call `cls` with those parsed values that `names` lists."""
    values = parser.instantiate(parsed)
    return cls(**{key: values[key] for key in {name.split(".")[0] for name in names}})


def load(
    cls: type[Config], verb: str, source: str | Path | None, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Build `cls` from its defaults, then a YAML file or one of the verb's presets, then the overrides."""
    return build(
        cls, overrides or {}, None if source is None else read_config(cls, find_config(verb, source))
    )


def load_config(
    verb: str, source: str | Path | None = None, overrides: Mapping[str, Any] | None = None
) -> Any:
    """The config of a verb from a preset or a YAML file, with overrides such as `{"trainer.devices": 8}`."""
    return load(import_module(f"biowavenet.workflows.{verb}").Config, verb, source, overrides)


def resolve_config(verb: str, config: Config | str | Path | None) -> Config:
    """The `config` argument of a verb as an object: itself, a preset, a YAML file or the defaults."""
    return load_config(verb, config) if config is None or isinstance(config, str | Path) else config
