"""UMAP pictures of labelled spans, among embeddings and in the circadian-residual space."""

from pathlib import Path

from umap import UMAP

from biowavenet.evaluation.separation import Separation
from biowavenet.outputs import staged
from biowavenet.report.drawing import new_figure, report_style, styles_for

_NEIGHBOURS = 15


def draw_map(separation: Separation, task: str, path: Path) -> None:
    """Write a panel for each space. UMAP invents gaps, so the silhouettes are from before it."""
    rows, classes = separation.rows, [f"without {task}", f"with {task}"]
    with report_style():
        figure = new_figure(4.2)
        for axes, (space, vectors) in zip(figure.subplots(1, 2), separation.spaces.items(), strict=True):
            umap = UMAP(
                n_neighbors=min(_NEIGHBOURS, len(rows) - 1),
                init="pca",
                random_state=0,
                n_jobs=1,
                compatibility_layout=True,
            )
            points = umap.fit_transform(vectors)
            for value, (name, style) in enumerate(styles_for(classes).items()):
                own = rows["value"] == value
                label = f"{name}: {own.sum()} spans of {rows['person'][own].nunique()} people"
                axes.scatter(*points[own].T, s=14, alpha=0.7, linewidths=0, label=label, **style)
            mean, low, high = separation.silhouette(space)
            title = f"{space.capitalize()}\nsilhouette before UMAP {mean:z.2f} ({low:z.2f} to {high:z.2f})"
            axes.set(title=title, xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        with staged(path) as partial:
            figure.savefig(partial, dpi=150)
