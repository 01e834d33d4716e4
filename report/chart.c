#include "report/chart.h"

#include <math.h>
#include <stdio.h>

#include "base/arena.h"
#include "report/axis.h"
#include "report/escape.h"
#include "report/svg_text.h"
#include "report/units.h"

/* In the SVG's own units, which are pixels at its natural size. */
enum {
    MARGIN = 16,
    GAP = 8,
    SWATCH = 14,
    TIME_PLOT_HEIGHT = 240,
    VALUE_LABELS_WIDTH = 44,
    BAR_HEIGHT = 18,
    STACK_HEIGHT = 24,
    REFERENCE_HEIGHT = 8,
    BAR_GAP = 2,
    CATEGORY_GAP = 12,
};

enum {
    COLOURS = 8,
};

#define TITLE_SCALE 1.35 /* of its letters, against those of other text */
#define INK " class=\"ink\""

/* The colours are Okabe and Ito's, with indigo for their black. */
static const char style[] =
    "<style>.chart{--paper:#fff;--ink:#1b2430;--soft:#5b6675;--grid:#e3e7ec;--grey:#b4bcc6;"
    "--c0:#0072b2;--c7:#4b3a9c;font:14px system-ui,-apple-system,'Segoe UI',sans-serif}"
    "@media(prefers-color-scheme:dark){.chart{--paper:#1a2029;--ink:#e8ecf1;--soft:#a0abb9;"
    "--grid:#2e3743;--grey:#5d6877;--c0:#2b8ccb;--c7:#8f80dd}}"
    ".chart .paper{fill:var(--paper)}.chart text{fill:var(--soft)}.chart .ink{fill:var(--ink)}"
    ".chart .title{fill:var(--ink);font-size:16px;font-weight:600}"
    ".chart .grid{stroke:var(--grid)}.chart .solid{fill:currentColor}"
    ".chart .line{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}"
    ".chart .c0{color:var(--c0)}.chart .c1{color:#e69f00}.chart .c2{color:#009e73}"
    ".chart .c3{color:#cc79a7}.chart .c4{color:#56b4e9}.chart .c5{color:#d55e00}"
    ".chart .c6{color:#e3d33a}.chart .c7{color:var(--c7)}.chart .grey{color:var(--grey)}"
    ".chart .reference{color:var(--ink);stroke-dasharray:6 4}</style>\n";

/* A series as it is drawn. */
struct layer {
    const char *name;
    const char *colour; /* a class in `style` */
    bool is_reference;
    bool is_stacked;
    double *values;
    double *ends; /* the same, or in a stack their sum with those below */
};

struct drawing {
    const struct chart *chart;
    struct buf grid; /* which lies under the body */
    struct buf body;
    VEC(struct layer) layers;
    struct arena memory;
    tickvec value_ticks;
    double value_end;
    double width;
    double left; /* the plot's edges */
    double right;
    double top;
    double bottom;
    double end; /* of all that is drawn */
};

static bool is_stack(const struct chart *chart)
{
    return chart->kind == CHART_AREAS || chart->kind == CHART_STACKED_BARS;
}

static struct layer *add_layer(struct drawing *drawing, const char *name, const char *colour,
                               bool is_reference)
{
    size_t points = drawing->chart->points;

    vec_push(&drawing->layers,
             (struct layer){ .name = name,
                             .colour = colour,
                             .is_reference = is_reference,
                             .is_stacked = is_stack(drawing->chart) && !is_reference,
                             .values = arena_alloc(&drawing->memory, points, sizeof(double)),
                             .ends = arena_alloc(&drawing->memory, points, sizeof(double)) });
    return &vec_last(&drawing->layers);
}

static struct layer *add_others(struct drawing *drawing, size_t count, const char *colour)
{
    char name[32];

    snprintf(name, sizeof(name), "%zu others", count);
    return add_layer(drawing, arena_strdup(&drawing->memory, name), colour, false);
}

static void add_values(struct layer *layer, const double *values, size_t points)
{
    for (size_t i = 0; i < points; i++)
        layer->values[i] += isfinite(values[i]) ? fmax(values[i], 0) : layer->is_stacked ? 0 : NAN;
}

static void make_layers(struct drawing *drawing)
{
    static const char *const colours[COLOURS] = { "c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7" };
    const struct chart *chart = drawing->chart;
    size_t in_colour = 0, seen = 0, others = 0;

    for (size_t i = 0; i < chart->series_count; i++)
        in_colour += chart->series[i].role == SERIES_COLOURED;
    for (size_t i = 0; i < chart->series_count; i++) {
        const struct chart_series *series = &chart->series[i];
        struct layer *layer;

        if (series->role != SERIES_COLOURED)
            layer =
                add_layer(drawing, series->name, series->role == SERIES_GREY ? "grey" : "reference",
                          series->role == SERIES_REFERENCE);
        else if (!is_stack(chart) || in_colour <= COLOURS || seen < COLOURS - 1)
            layer = add_layer(drawing, series->name, colours[seen++ % COLOURS], false);
        else if (others == 0)
            layer = add_others(drawing, in_colour - seen, colours[COLOURS - 1]);
        else
            layer = &drawing->layers.items[others];
        if (layer->colour == colours[COLOURS - 1])
            others = (size_t)(layer - drawing->layers.items);
        add_values(layer, series->values, chart->points);
    }
}

/* Returns the largest end. */
static double stack_layers(struct drawing *drawing)
{
    const double *below = NULL;
    double largest = 0;

    vec_foreach (layer, &drawing->layers) {
        for (size_t i = 0; i < drawing->chart->points; i++) {
            layer->ends[i] = layer->values[i] + (layer->is_stacked && below != NULL ? below[i] : 0);
            largest = fmax(largest, layer->ends[i]);
        }
        if (layer->is_stacked)
            below = layer->ends;
    }
    return largest;
}

static void draw_title(struct drawing *drawing)
{
    drawing->top = MARGIN +
                   svg_text_wrapped(&drawing->body, MARGIN, MARGIN + SVG_LINE_HEIGHT / 2.0,
                                    (drawing->width - 2 * MARGIN) / TITLE_SCALE, " class=\"title\"",
                                    drawing->chart->title) +
                   GAP;
}

static void draw_legend(struct drawing *drawing)
{
    const double indent = SWATCH + 6, right = drawing->width - MARGIN;
    double x = MARGIN, y = drawing->top + SVG_LINE_HEIGHT / 2.0, row_height = 0;

    vec_foreach (layer, &drawing->layers) {
        double width = indent + svg_text_width(layer->name);

        if (x > MARGIN && x + width > right) {
            x = MARGIN;
            y += row_height;
        }
        if (layer->is_reference)
            buf_printf(&drawing->body, "<path class=\"line reference\" d=\"M%.1f %.1fh%d\"/>", x, y,
                       SWATCH + 2);
        else
            buf_printf(&drawing->body,
                       "<rect class=\"solid %s\" x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%d\" "
                       "rx=\"3\"/>",
                       layer->colour, x, y - SWATCH / 2.0, SWATCH, SWATCH);
        row_height =
            svg_text_wrapped(&drawing->body, x + indent, y, right - x - indent, INK, layer->name);
        x += width + SWATCH;
    }
    drawing->top = y - SVG_LINE_HEIGHT / 2.0 + row_height + GAP;
}

static void draw_grid_line(struct drawing *drawing, double x1, double y1, double x2, double y2)
{
    buf_printf(&drawing->grid, "<path class=\"grid\" d=\"M%.1f %.1fL%.1f %.1f\"/>", x1, y1, x2, y2);
}

static double x_at(const struct drawing *drawing, double fraction)
{
    return drawing->left + fraction * (drawing->right - drawing->left);
}

static double y_at(const struct drawing *drawing, double fraction)
{
    return drawing->bottom - fraction * (drawing->bottom - drawing->top);
}

/* Every how many ticks there is room for a label. */
static size_t label_stride(const struct drawing *drawing, const tickvec *ticks)
{
    double widest = 0;

    if (ticks->count < 2)
        return 1;
    vec_foreach (tick, ticks)
        widest = fmax(widest, svg_text_width(tick->label));
    return (size_t)ceil((widest + GAP) /
                        (x_at(drawing, ticks->items[1].at) - x_at(drawing, ticks->items[0].at)));
}

/* Grid lines rise from the ticks, up to `top`. */
static void draw_bottom_axis(struct drawing *drawing, const tickvec *ticks, double top)
{
    size_t stride = label_stride(drawing, ticks);

    for (size_t i = 0; i < ticks->count; i += stride) {
        const struct tick *tick = &ticks->items[i];
        double x = x_at(drawing, tick->at), half = svg_text_width(tick->label) / 2;

        draw_grid_line(drawing, x, top, x, drawing->bottom + 6);
        svg_text(&drawing->body, fmax(half, fmin(x, drawing->width - half - GAP / 2.0)),
                 drawing->bottom + 16, " text-anchor=\"middle\"", tick->label);
    }
    drawing->end = drawing->bottom + 6 + SVG_LINE_HEIGHT;
}

static void draw_time_axes(struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;
    int64_t seconds = (int64_t)chart->points * chart->step_s;
    tickvec ticks = { 0 };

    vec_foreach (tick, &drawing->value_ticks) {
        double y = y_at(drawing, tick->at);

        draw_grid_line(drawing, drawing->left, y, drawing->right, y);
        svg_text(&drawing->body, drawing->left - GAP, y, " text-anchor=\"end\"", tick->label);
    }
    if (seconds > 0 && chart->is_elapsed)
        axis_of_elapsed_time(&ticks, seconds);
    else if (seconds > 0)
        axis_of_dates(&ticks, chart->start, chart->start + seconds);
    draw_bottom_axis(drawing, &ticks, drawing->bottom);
    vec_free(&ticks);
}

/* Ends an element that was opened as `tag`, with a tooltip. */
static void close_shape(struct drawing *drawing, const char *tag, const char *tooltip)
{
    buf_puts(&drawing->body, "><title>");
    escape_html(&drawing->body, tooltip);
    buf_printf(&drawing->body, "</title></%s>\n", tag);
}

/* Joins the middles of the steps, and goes level from there to both edges of the plot. */
static void draw_curve(struct drawing *drawing, const struct layer *layer)
{
    size_t points = drawing->chart->points;
    bool is_drawing = false;

    buf_printf(&drawing->body, "<path class=\"%s %s\" d=\"", layer->is_stacked ? "solid" : "line",
               layer->colour);
    for (size_t i = 0; i < points; i++) {
        double x = x_at(drawing, ((double)i + 0.5) / (double)points);
        double y = y_at(drawing, layer->ends[i] / drawing->value_end);

        if (!isnan(y) && !is_drawing)
            buf_printf(&drawing->body, "M%.1f %.1f", x_at(drawing, (double)i / (double)points), y);
        is_drawing = !isnan(y);
        if (is_drawing)
            buf_printf(&drawing->body, " %.1f %.1f", x, y);
    }
    if (is_drawing)
        buf_printf(&drawing->body, "H%.1f", drawing->right);
    if (layer->is_stacked)
        buf_printf(&drawing->body, "V%.1fH%.1fZ", drawing->bottom, drawing->left);
    buf_putc(&drawing->body, '"');
    close_shape(drawing, "path", layer->name);
}

static void draw_over_time(struct drawing *drawing)
{
    if (drawing->chart->unit != NULL) {
        svg_text(&drawing->body, MARGIN, drawing->top + GAP, "", drawing->chart->unit);
        drawing->top += SVG_LINE_HEIGHT;
    }
    drawing->top += GAP;
    drawing->left = MARGIN + VALUE_LABELS_WIDTH;
    drawing->right = drawing->width - MARGIN;
    drawing->bottom = drawing->top + TIME_PLOT_HEIGHT;
    draw_time_axes(drawing);
    /* Each area reaches down to the axis and covers the one above it, which leaves no seams. */
    for (size_t i = drawing->layers.count; i-- > 0;) {
        if (drawing->layers.items[i].is_stacked)
            draw_curve(drawing, &drawing->layers.items[i]);
    }
    vec_foreach (layer, &drawing->layers) {
        if (!layer->is_stacked)
            draw_curve(drawing, layer);
    }
}

static void print_value(const struct chart *chart, double value, struct buf *out)
{
    if (chart->is_percent)
        buf_printf(out, "%.1f %%", 100 * value);
    else
        number_print(out, value, value >= 100 || value == round(value) ? 0 : value >= 1 ? 1 : 2);
}

static void draw_bar(struct drawing *drawing, const struct layer *layer, size_t point, double y,
                     double height)
{
    double start = x_at(drawing, (layer->ends[point] - layer->values[point]) / drawing->value_end);
    double end = x_at(drawing, layer->ends[point] / drawing->value_end);
    struct buf tooltip = { 0 };

    buf_printf(&tooltip, "%s, %s: ", drawing->chart->categories[point], layer->name);
    print_value(drawing->chart, layer->values[point], &tooltip);
    if (layer->is_reference)
        buf_printf(&drawing->body,
                   "<path class=\"line reference\" d=\"M%.1f %.1fv%.1fM%.1f %.1fH%.1f\"", end,
                   y + 1, height - 2, end, y + height / 2, start);
    else
        buf_printf(&drawing->body, "<path class=\"solid %s\" d=\"M%.1f %.1fH%.1fv%.1fH%.1fZ\"",
                   layer->colour, start, y, end, height, start);
    close_shape(drawing, "path", buf_text(&tooltip));
    buf_free(&tooltip);
}

/* "72", or with a reference "72 of 77". */
static const char *bar_label(struct drawing *drawing, size_t point, double value)
{
    struct buf text = { 0 };
    const char *label;

    print_value(drawing->chart, value, &text);
    vec_foreach (layer, &drawing->layers) {
        if (layer->is_reference && !isnan(layer->values[point])) {
            buf_puts(&text, " of ");
            print_value(drawing->chart, layer->values[point], &text);
        }
    }
    label = arena_strdup(&drawing->memory, buf_text(&text));
    buf_free(&text);
    return label;
}

static void draw_bar_label(struct drawing *drawing, size_t point, double value, double y)
{
    svg_text(&drawing->body, x_at(drawing, value / drawing->value_end) + 6, y, INK,
             bar_label(drawing, point, value));
}

static double widest_bar_label(struct drawing *drawing)
{
    double widest = 0;

    vec_foreach (layer, &drawing->layers) {
        for (size_t i = 0; !layer->is_reference && i < drawing->chart->points; i++) {
            if (!isnan(layer->ends[i]))
                widest = fmax(widest, svg_text_width(bar_label(drawing, i, layer->ends[i])));
        }
    }
    return widest;
}

/* Returns their height. A reference has a strip of its own, where it crosses no label. */
static double draw_category_bars(struct drawing *drawing, size_t point, double top)
{
    double y = top, total = 0;

    vec_foreach (layer, &drawing->layers) {
        if (layer->is_stacked) {
            draw_bar(drawing, layer, point, top, STACK_HEIGHT);
            total = layer->ends[point];
        } else if (!layer->is_reference) {
            if (!isnan(layer->values[point])) {
                draw_bar(drawing, layer, point, y, BAR_HEIGHT);
                draw_bar_label(drawing, point, layer->values[point], y + BAR_HEIGHT / 2.0);
            }
            y += BAR_HEIGHT + BAR_GAP;
        }
    }
    if (is_stack(drawing->chart)) {
        draw_bar_label(drawing, point, total, top + STACK_HEIGHT / 2.0);
        y += STACK_HEIGHT;
    }
    vec_foreach (layer, &drawing->layers) {
        if (layer->is_reference && !isnan(layer->values[point])) {
            draw_bar(drawing, layer, point, y, REFERENCE_HEIGHT);
            y += REFERENCE_HEIGHT;
        }
    }
    return y - top;
}

/* Bars lie on their sides. Names stand before them, or above them if that would take too much. */
static void draw_bars(struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;
    double names = 0, y = drawing->top + CATEGORY_GAP / 2.0;
    bool names_above;

    for (size_t i = 0; i < chart->points; i++)
        names = fmax(names, svg_text_width(chart->categories[i]));
    names_above = names > drawing->width / 4;
    drawing->left = names_above ? MARGIN : MARGIN + names + GAP;
    drawing->right = fmax(drawing->width - MARGIN - widest_bar_label(drawing), drawing->width / 2);
    for (size_t i = 0; i < chart->points; i++) {
        if (names_above)
            y += svg_text_wrapped(&drawing->body, MARGIN, y + GAP, drawing->width - 2 * MARGIN, INK,
                                  chart->categories[i]);
        else
            svg_text(&drawing->body, drawing->left - GAP,
                     y + (is_stack(chart) ? STACK_HEIGHT : BAR_HEIGHT) / 2.0,
                     INK " text-anchor=\"end\"", chart->categories[i]);
        y += draw_category_bars(drawing, i, y) + CATEGORY_GAP;
    }
    drawing->bottom = y - CATEGORY_GAP / 2.0;
    draw_bottom_axis(drawing, &drawing->value_ticks, drawing->top);
    if (chart->unit != NULL) {
        svg_text(&drawing->body, x_at(drawing, 0.5), drawing->end + SVG_LINE_HEIGHT / 2.0,
                 " text-anchor=\"middle\"", chart->unit);
        drawing->end += SVG_LINE_HEIGHT;
    }
}

static void draw(struct drawing *drawing)
{
    const struct chart *chart = drawing->chart;

    draw_title(drawing);
    if (chart->points == 0 || chart->series_count == 0) {
        svg_text(&drawing->body, MARGIN, drawing->top + SVG_LINE_HEIGHT / 2.0, "",
                 "Nothing to show yet.");
        drawing->end = drawing->top + SVG_LINE_HEIGHT;
        return;
    }
    make_layers(drawing);
    drawing->value_end =
        axis_of_values(&drawing->value_ticks, stack_layers(drawing), chart->is_percent);
    if (drawing->layers.count > 1 || is_stack(chart))
        draw_legend(drawing);
    if (chart->kind == CHART_AREAS || chart->kind == CHART_LINES)
        draw_over_time(drawing);
    else
        draw_bars(drawing);
}

void chart_write(const struct chart *chart, enum chart_width width, struct buf *out)
{
    struct drawing drawing = { .chart = chart, .width = width };
    double height;

    draw(&drawing);
    height = drawing.end + GAP;
    buf_printf(out,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart %s\" width=\"%.0f\" "
               "height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"",
               width == CHART_WIDE ? "wide" : "narrow", drawing.width, height, drawing.width,
               height);
    escape_html(out, chart->title);
    buf_printf(out, "\">\n%s<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n%s%s</svg>\n",
               style, buf_text(&drawing.grid), buf_text(&drawing.body));
    buf_free(&drawing.grid);
    buf_free(&drawing.body);
    vec_free(&drawing.layers);
    vec_free(&drawing.value_ticks);
    arena_free(&drawing.memory);
}
