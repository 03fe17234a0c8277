import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** Rhino runs one JavaScript program twice: in its interpreter, and as the classes that it generates. */
final class RhinoScript {
    private static final String SCRIPT = """
            function Node(key) { this.key = key; this.count = 1; this.left = this.right = null; }
            Node.prototype.add = function (key) {
              if (key === this.key) this.count++;
              else if (key < this.key) { if (this.left) this.left.add(key); else this.left = new Node(key); }
              else if (this.right) this.right.add(key);
              else this.right = new Node(key);
            };
            Node.prototype.each = function (visit) {
              if (this.left) this.left.each(visit);
              visit(this);
              if (this.right) this.right.each(visit);
            };
            function distance(a, b) {
              var row = [];
              for (var j = 0; j <= b.length; j++) row.push(j);
              for (var i = 1; i <= a.length; i++) {
                var corner = row[0]++;
                for (j = 1; j <= b.length; j++) {
                  var above = row[j];
                  row[j] = Math.min(above + 1, row[j - 1] + 1, corner + (a.charAt(i - 1) === b.charAt(j - 1) ? 0 : 1));
                  corner = above;
                }
              }
              return row[b.length];
            }
            function main(text) {
              var root = new Node('m'), entries = [];
              text.split(/\\s+/).forEach(function (word) { root.add(word.replace(/[aeiou]$/, '')); });
              root.each(function (node) { entries.push({word: node.key, count: node.count}); });
              entries.sort(function (a, b) { return b.count - a.count || (a.word < b.word ? -1 : 1); });
              var near = entries.slice(0, 150).filter(function (it) { return distance(it.word, 'menberco') < 7; });
              return JSON.stringify(JSON.parse(JSON.stringify(entries)).concat(near));
            }""";

    private static Function load(Context context, int optimizationLevel) {
        context.setOptimizationLevel(optimizationLevel);
        Scriptable scope = context.initSafeStandardObjects();
        context.evaluateString(scope, SCRIPT, "words.js", 1, null);
        return (Function) scope.get("main", scope);
    }

    public static void main(String[] args) throws Exception {
        Object[] text = {new Inputs().words(1500)};
        try (Context context = Context.enter()) {
            Function[] programs = {load(context, -1), load(context, 9)};
            Harness.run(args, () -> {
                long sum = 0;
                for (Function main : programs) {
                    Scriptable scope = main.getParentScope();
                    sum = sum * 31 + Context.toString(main.call(context, scope, scope, text)).hashCode();
                }
                return sum;
            });
        }
    }
}
