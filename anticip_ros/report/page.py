"""A model as one HTML page, which has no script and loads nothing."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import is_derived
from anticip_ros.report import charts, graph
from anticip_ros.report.text import link_cells, printable, seconds, shortened

MOST_LINKS_DRAWN = 60
MOST_TIMELINES = 20
MOST_ALARMS_LISTED = 500


def render_page(model: Anticipator, title: str, timelines: Sequence[charts.Timeline] = ()) -> str:
    environment = Environment(
        loader=PackageLoader("anticip_ros.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, seconds=seconds, shortened=shortened)
    environment.tests["derived"] = is_derived
    links = model.links()
    calibration = [each for each in model.calibration() if each.count]
    scored = sum(each.count for each in calibration)
    error = sum(each.count * abs(each.predicted - each.observed) for each in calibration)
    return environment.get_template("page.html.jinja").render(
        title=title,
        model=model,
        links=links,
        rows=[
            (
                link,
                link_cells(link),
                charts.delay_chart(link, model.delay_distribution(link.cause, link.effect)),
            )
            for link in links
        ],
        graph=graph.lay_out(links[:MOST_LINKS_DRAWN]),
        node_height=graph.NODE_HEIGHT,
        calibration=calibration,
        scored=scored,
        calibration_error=error / (scored or 1),
        episodes=len(timelines),
        timelines=sorted(timelines, key=lambda each: not each.alarms)[:MOST_TIMELINES],
        timeline_columns=charts.TIMELINE_COLUMNS,
        alarms=[(each.name, alarm) for each in timelines for alarm in each.alarms],
        most_alarms=MOST_ALARMS_LISTED,
    )
