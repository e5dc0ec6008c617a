"""Altair charts that JupyterLab draws with its own Vega, so with no network and no global renderer set."""

from typing import Any

import altair as alt

# Lab has no renderer for the version that Altair names, and draws these specs as they are.
_LAB_TYPE = "application/vnd.vegalite.v5+json"


class _Offline:
    """Mixed in ahead of Altair's classes. It carries through `|` and `&`, as Altair's methods carry it."""

    def _repr_mimebundle_(self: Any, *args: Any, **kwargs: Any) -> Any:
        spec = self.to_dict(context={"pre_transform": False})
        spec["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
        return {_LAB_TYPE: spec, "text/plain": f"<Chart: {spec.get('description', 'vibenb history')}>"}

    def __or__(self: Any, other: Any) -> Any:
        return _Row(hconcat=[self, other]).resolve_scale(color="independent", shape="independent")

    def __and__(self: Any, other: Any) -> Any:
        return _Column(vconcat=[self, other]).resolve_scale(color="independent", shape="independent")


class Layers(_Offline, alt.LayerChart):
    pass


class _Row(_Offline, alt.HConcatChart):
    pass


class _Column(_Offline, alt.VConcatChart):
    pass
