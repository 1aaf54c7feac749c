"use strict";

// The cookie holds the token from here on, so an address that is copied gives nobody access.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

// After Back, a browser would show what was typed, and not what the page shows.
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => form.reset()));

for (const element of document.querySelectorAll("[data-chart]")) {
  const { traces, layout } = JSON.parse(element.dataset.chart);
  const axis = { automargin: true, fixedrange: true, gridcolor: "#e6ebf0", zerolinecolor: "#aab4be" };
  const whole = {
    barmode: "stack",
    bargap: 0.25,
    hovermode: "closest",
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: "#4a5763" },
    legend: { orientation: "h", traceorder: "normal", x: 0, y: 1.02, yanchor: "bottom" },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    showlegend: true,
    ...layout,
    xaxis: { ...axis, showgrid: false, ...layout.xaxis },
    yaxis: { ...axis, hoverformat: ",.0f", rangemode: "tozero", ...layout.yaxis },
  };
  Plotly.newPlot(element, traces, whole, { displayModeBar: false, responsive: true }).then(() => {
    element.on("plotly_click", ({ points }) => {
      if (points[0].customdata) location.assign(points[0].customdata);
    });
  });
}
