"""Plot error against time for bakefarm and Cycles, from the results that bench.py saved.

    BAKEFARM_SCENES=FOLDER /usr/bin/python3 plot.py bench.json docs/error-time.png

It bakes with Cycles at fewer samples too, for its curve. It needs python3-matplotlib.
"""
import json
import os
import sys
from pathlib import Path

from matplotlib import pyplot, ticker

import bench

FEWER_SAMPLES = (4, 16)
OURS, PEER = "#c8551b", "#3b6ea5"


def main(results_path: str, picture: str) -> None:
    folder = Path(os.environ["BAKEFARM_SCENES"], "bench").resolve()
    published = json.loads((folder / "cycles.json").read_text())
    results = json.loads(Path(results_path).read_text())
    figure, panels = pyplot.subplots(1, len(published), figsize=(12, 3.4), layout="constrained")
    for panel, (name, peer) in zip(panels, published.items()):
        ours = {row["quality"]: (row["ours"]["seconds"], row["ours"]["error"])
                for row in results["rows"] if row["scene"] == name}
        bakes = {count: bench.bake_with_cycles(folder / f"{name}.glb", peer["size"], count)
                 for count in FEWER_SAMPLES} | {bench.CYCLES_SAMPLES: bench.saved_cycles(
                     Path(results_path))[name]}
        cycles = {str(count): (bake.seconds, bake.error) for count, bake in bakes.items()}
        for label, color, points in (("bakefarm", OURS, ours), ("Cycles' samples", PEER, cycles)):
            panel.loglog(*zip(*points.values()), "o-", color=color, label=label)
            for text, point in points.items():
                panel.annotate(text, point, (4, 4), textcoords="offset points", fontsize=8)
        panel.plot(bakes[bench.CYCLES_SAMPLES].seconds, peer["denoised"], "*", markersize=11,
                   color=PEER, label="Cycles, 64 samples, denoised")
        panel.set(title=name, xlabel="seconds")
        panel.margins(0.12)
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        panel.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g} %")
        panel.yaxis.set_minor_formatter(ticker.NullFormatter())
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("error")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=3,
                  frameon=False)
    figure.get_layout_engine().set(rect=(0, 0.08, 1, 0.92))
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
