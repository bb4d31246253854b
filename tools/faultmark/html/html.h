/* Reports as one web page. C gives the data, in the words of the text report and the shapes of the
 * JSON one, and the files in script/ only lay it out. */
#ifndef FMK_TOOLS_FAULTMARK_HTML_HTML_H
#define FMK_TOOLS_FAULTMARK_HTML_HTML_H

#include "core/report/text_page.h"
#include "tools/faultmark/json.h"

/* Prints to standard output. */
void html_report_write(const fmk_verdict *verdict, const char *path);

/* ---- The data. Every string in it is escaped as for a terminal. ---- */

json_t *html_report(const fmk_verdict *verdict, const char *path);
/* Every queue, scope and command, as script/rows.js reads them. */
json_t *html_rows(const fmk_verdict *verdict);

/* Gives what was written on the page, and empties it. */
json_t *html_take_text(fmk_page *page);
/* Escapes, in place, the strings of a value that was made for JSON, and returns the value. */
json_t *html_make_visible(json_t *value);

/* ---- The page, on standard output ---- */

/* `plain` is shown where scripts may not run, as in many bug trackers' previews. It is freed. */
void html_begin(const char *title, fmk_buffer *plain);
/* Takes over `value`, which the script finds by `id`. */
void html_write_data(const char *id, json_t *value);

#endif
