import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.lucene.document.KnnByteVectorField;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnByteVectorQuery;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;

/** Lucene's search for the nearest vectors of floats and of bytes, in graphs that are mapped from files. */
final class LuceneNeighbours {
    private static final int DOCUMENTS = 2000, DIMENSIONS = 384, QUERIES = 40, NEIGHBOURS = 20;

    private static byte[] bytes(Random random) {
        byte[] vector = new byte[DIMENSIONS];
        for (int i = 0; i < vector.length; i++) vector[i] = (byte) (random.nextInt(63) - 31);
        return vector;
    }

    /** Small whole numbers, so that a sum is the same in any order. */
    private static float[] floats(Random random) {
        byte[] numbers = bytes(random);
        float[] vector = new float[DIMENSIONS];
        for (int i = 0; i < vector.length; i++) vector[i] = numbers[i];
        return vector;
    }

    private static long search(IndexSearcher searcher, List<Query> queries) throws IOException {
        long sum = 0;
        for (Query query : queries) {
            for (ScoreDoc hit : searcher.search(query, NEIGHBOURS).scoreDocs) {
                sum = sum * 31 + hit.doc + Float.floatToIntBits(hit.score);
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        // Lucene would say on each start that it uses the Vector API.
        java.util.logging.LogManager.getLogManager().reset();
        Random random = new Random(10);
        try (Directory directory = new MMapDirectory(Files.createTempDirectory("index"))) {
            try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig())) {
                for (int i = 0; i < DOCUMENTS; i++) {
                    writer.addDocument(List.of(
                            new KnnFloatVectorField("floats", floats(random), VectorSimilarityFunction.EUCLIDEAN),
                            new KnnByteVectorField("bytes", bytes(random), VectorSimilarityFunction.DOT_PRODUCT)));
                }
            }
            List<Query> queries = new ArrayList<>();
            for (int i = 0; i < QUERIES; i++) {
                queries.add(new KnnFloatVectorQuery("floats", floats(random), NEIGHBOURS));
                queries.add(new KnnByteVectorQuery("bytes", bytes(random), NEIGHBOURS));
            }
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                searcher.setQueryCache(null);
                Harness.run(args, () -> search(searcher, queries));
            }
        }
    }
}
