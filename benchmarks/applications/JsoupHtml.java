import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.safety.Cleaner;
import org.jsoup.safety.Safelist;
import org.jsoup.select.Evaluator;
import org.jsoup.select.QueryParser;

/** jsoup parses untidy pages, queries them with CSS selectors, sanitizes them and prints them. */
final class JsoupHtml {
    private static String page(Inputs inputs) {
        StringBuilder html = new StringBuilder("<!doctype html><title>" + inputs.words(4) + "</title><body>");
        for (int i = 0; i < 40; i++) {
            String template = switch (inputs.random.nextInt(5)) {
                case 0 -> "<div class='post %s'><h2>%s</h2><p>%s &amp; more<p>&copy; <b><i>late</b></i></div>";
                case 1 -> "<ul id=%s><li><a href=\"/wiki/page?a=1&b=2\">%s</a><li>%s</ul>";
                case 2 -> "<table><tr><th>%s<th>n<tr><td>%s<td class=wide>%s</table>";
                case 3 -> "<form action=/%s><input name=q value='%s'><!-- %s --><script>if (a < b) go()</script></form>";
                default -> "<p onclick='%s()'><img src=a.png alt='%s'><span>%s</span><br>";
            };
            html.append(template.formatted(inputs.word(), inputs.words(3), inputs.words(30)));
        }
        return html.toString();
    }

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        String[] pages = new String[30];
        for (int i = 0; i < pages.length; i++) pages[i] = page(inputs);
        Cleaner cleaner = new Cleaner(Safelist.relaxed());
        // Each parsed query has thread-locals, which pile up between collections and make the time swing threefold.
        Evaluator query = QueryParser.parse("div.post > p, li a[href^=/wiki], td:nth-child(2), img[alt]");
        Harness.run(args, () -> {
            long sum = 0;
            for (String page : pages) {
                Document document = Jsoup.parse(page);
                for (Element found : document.select(query)) {
                    sum = sum * 31 + found.text().hashCode();
                }
                sum = sum * 31 + cleaner.clean(document).outerHtml().hashCode();
            }
            return sum;
        });
    }
}
