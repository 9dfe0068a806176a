"""The config's JSON Schema, for editors."""

from typing import Any

from arimaflow.data.settings import Settings


def config_schema() -> dict[str, Any]:
    """Pydantic's schema of the settings, widened by the short forms that their validators accept."""
    schema = Settings.model_json_schema()
    groups = schema["$defs"]
    groups["HolidaySettings"] = {"anyOf": [{"type": "string"}, groups["HolidaySettings"]]}
    groups["TimeRange"] = {"anyOf": [{"type": ["string", "integer", "array"]}, groups["TimeRange"]]}
    groups["ExecutionSettings"]["properties"]["deadline"]["anyOf"].append({"type": "string"})
    groups["Segment"]["properties"]["model"]["allOf"] = [{"$ref": "#/$defs/ModelSettings"}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "arimaflow config"}
