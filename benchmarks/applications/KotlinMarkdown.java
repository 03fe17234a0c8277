import org.intellij.markdown.ast.ASTNode;
import org.intellij.markdown.flavours.gfm.GFMFlavourDescriptor;
import org.intellij.markdown.html.HtmlGenerator;
import org.intellij.markdown.html.HtmlGeneratorKt;
import org.intellij.markdown.parser.MarkdownParser;

/** JetBrains' Markdown library, which is written in Kotlin, turns documents into HTML. */
final class KotlinMarkdown {
    private static final String[] BLOCKS = {
        "## %s\n\n%s, *%s* and **more**.\n\n",
        "- %s\n- [x] %s\n  1. `%s`\n  2. ~~gone~~\n\n",
        "> %s\n> %s [%s](/docs/page \"title\")\n\n",
        "| %s | n |\n| --- | ---: |\n| %s | 1 |\n| _%s_ | 2 |\n\n",
        "```java\n%s\n%s < %s\n```\n\n",
        "%s <kbd>key</kbd> &amp; %s ![%s](a.png)\n\n",
    };

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        String[] documents = new String[12];
        for (int i = 0; i < documents.length; i++) {
            StringBuilder text = new StringBuilder();
            for (int n = 0; n < 40; n++) {
                text.append(BLOCKS[inputs.random.nextInt(BLOCKS.length)].formatted(inputs.words(3), inputs.words(20), inputs.words(2)));
            }
            documents[i] = text.toString();
        }
        GFMFlavourDescriptor flavour = new GFMFlavourDescriptor();
        var tags = new HtmlGenerator.DefaultTagRenderer(HtmlGeneratorKt.getDUMMY_ATTRIBUTES_CUSTOMIZER(), false);
        Harness.run(args, () -> {
            long sum = 0;
            for (String text : documents) {
                ASTNode tree = new MarkdownParser(flavour).buildMarkdownTreeFromString(text);
                sum = sum * 31 + new HtmlGenerator(text, tree, flavour, false).generateHtml(tags).hashCode();
            }
            return sum;
        });
    }
}
