import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Lucene indexes texts in memory, then ranks them for term, phrase, prefix, Boolean and range queries. */
final class LuceneSearch {
    private static Query query(Inputs inputs, int kind) {
        Query term = new TermQuery(new Term("body", inputs.word()));
        BooleanQuery.Builder both = new BooleanQuery.Builder();
        return switch (kind) {
            case 0 -> term;
            case 1 -> new PhraseQuery(2, "body", inputs.word(), inputs.word());
            case 2 -> new PrefixQuery(new Term("body", inputs.word().substring(0, 3)));
            case 3 -> both.add(term, Occur.SHOULD).add(query(inputs, 0), Occur.SHOULD).build();
            default -> both.add(term, Occur.MUST).add(IntPoint.newRangeQuery("year", 10, 40), Occur.FILTER).build();
        };
    }

    private static long indexAndSearch(List<String> texts, List<Query> queries) throws IOException {
        try (Directory directory = new ByteBuffersDirectory()) {
            try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()))) {
                for (String text : texts) {
                    writer.addDocument(List.of(new TextField("body", text, Field.Store.NO), new IntPoint("year", text.length() % 64)));
                }
            }
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                searcher.setQueryCache(null);
                long sum = 0;
                for (Query query : queries) {
                    for (ScoreDoc hit : searcher.search(query, 10).scoreDocs) {
                        sum = sum * 31 + hit.doc + Float.floatToIntBits(hit.score);
                    }
                }
                return sum;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        // Lucene would say on each start that it does without the Vector API.
        java.util.logging.LogManager.getLogManager().reset();
        Inputs inputs = new Inputs();
        List<String> texts = new ArrayList<>();
        List<Query> queries = new ArrayList<>();
        for (int i = 0; i < 600; i++) texts.add(inputs.words(20 + inputs.random.nextInt(100)));
        for (int i = 0; i < 400; i++) queries.add(query(inputs, i % 5));
        Harness.run(args, () -> indexAndSearch(texts, queries));
    }
}
