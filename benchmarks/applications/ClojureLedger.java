import clojure.java.api.Clojure;
import clojure.lang.IFn;

/** Clojure keeps a ledger: persistent collections, lazy sequences, transducers, multimethods, protocols and EDN. */
final class ClojureLedger {
    private static final String PROGRAM = """
            (require '[clojure.edn :as edn] '[clojure.set :as set] '[clojure.string :as string] '[clojure.walk :as walk])

            (defprotocol Fee (fee [plan cents]))
            (defrecord Flat [amount] Fee (fee [_ _] amount))
            (defrecord Share [percent] Fee (fee [_ cents] (quot (* cents percent) 100)))
            (def plans [(->Flat 30) (->Share 2) (->Share 5)])

            (defn events [words]
              (map-indexed (fn [id [from to & note]]
                             {:id id :kind (nth [:deposit :transfer :transfer :tag] (mod id 4)) :from from :to to
                              :cents (mod (* 7919 id) 10000) :note (string/join " " note)})
                           (partition 5 words)))

            (defmulti apply-event (fn [_ event] (:kind event)))
            (defmethod apply-event :deposit [ledger {:keys [to cents]}]
              (update-in ledger [to :balance] (fnil + 0) cents))
            (defmethod apply-event :transfer [ledger {:keys [id from to cents]}]
              (-> ledger
                  (update-in [from :balance] (fnil - 0) cents (fee (plans (mod id 3)) cents))
                  (update-in [to :balance] (fnil + 0) cents)
                  (update-in [from :payees] (fnil conj #{}) to)))
            (defmethod apply-event :tag [ledger {:keys [from note]}]
              (update-in ledger [from :tags] (fnil into (sorted-set)) (map keyword) (string/split note #" ")))

            (defn reach [ledger start]
              (loop [seen #{start} frontier #{start}]
                (let [found (set/difference (into #{} (mapcat (comp :payees ledger)) frontier) seen)]
                  (if (empty? found) (count seen) (recur (set/union seen found) found)))))

            (defn report [ledger]
              (let [richest (->> ledger (filter (comp :balance val)) (sort-by (juxt (comp - :balance val) key)) (take 100))]
                {:richest (vec (for [[owner account] richest] (assoc account :owner owner)))
                 :reach (mapv (partial reach ledger) (take 5 (sort (keys ledger))))
                 :tags (->> (vals ledger) (mapcat :tags) frequencies (into (sorted-map) (filter #(> (val %) 2))))
                 :by-initial (update-vals (group-by first (keys ledger)) count)}))

            (fn [text]
              (let [summary (report (reduce apply-event {} (events (string/split text #" "))))
                    copy (edn/read-string (pr-str summary))]
                (assert (= summary copy))
                (hash (walk/postwalk #(if (number? %) (inc %) %) copy))))""";

    public static void main(String[] args) throws Exception {
        IFn summarize = (IFn) Clojure.var("clojure.core", "load-string").invoke(PROGRAM);
        String text = new Inputs().words(20_000);
        Harness.run(args, () -> ((Number) summarize.invoke(text)).longValue());
    }
}
