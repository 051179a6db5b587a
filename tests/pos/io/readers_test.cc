#include <gmock/gmock.h>

#include <format>
#include <fstream>

#include "base/temporary_directory.h"
#include "pos/io/conll.h"
#include "pos/io/conll_output.h"
#include "pos/io/dictionary.h"
#include "pos/io/parallel_corpus.h"
#include "pos/test_helpers.h"

namespace wsdist::pos {
namespace {

class PosReadersTest : public testing::Test {
 protected:
  std::filesystem::path WriteFile(std::string_view text) {
    const auto file = directory_ / std::to_string(file_count_++);
    std::ofstream(file) << text;
    return file;
  }
  Corpus ParseTreebank(std::string_view text, const TagNames& names = TagNames()) {
    return ReadTreebank(WriteFile(text), names, LabelMode::kSets);
  }
  Lexicon ParseDictionary(std::string_view text) {
    return ReadLexicon(WriteFile(text), "", TagNames());
  }

 private:
  base::TemporaryDirectory directory_;
  int file_count_ = 0;
};

std::string FormatConllLine(std::string_view id, std::string_view form, std::string_view tag,
                            std::string_view fine = "_") {
  return std::format("{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t_\n", id, form, tag, fine);
}

std::string LookUpTags(const Lexicon& lexicon, std::string_view word) {
  const NormalizedWord normalized = NormalizeWord(word);
  return FormatTags(GetDictionaryTags(lexicon.Find(normalized.key), normalized.is_capitalized()));
}

TEST_F(PosReadersTest, ConllSkipsRangesAndEmptyNodesAndMapsUdTags) {
  const Corpus corpus = ParseTreebank(
      "# text = x\n" + FormatConllLine("1-2", "del", "_") + FormatConllLine("1", "de", "ADP") +
      FormatConllLine("2", "el", "det") + FormatConllLine("2.1", "es", "AUX") +
      FormatConllLine("3", "San José", "PROPN") + FormatConllLine("4", "#", "SYM"));
  ASSERT_EQ(corpus.size(), 1);
  EXPECT_EQ(FormatSentence(corpus, 0), "de/ADP el/DET San José/NOUN #/X");
}

TEST_F(PosReadersTest, TagMapAppliesToEitherTagColumn) {
  const TagNames names(WriteFile("NN\tNOUN\nTO PRT\n,\nJJ,ADJ\n#\t.\n"));
  const Corpus corpus =
      ParseTreebank(FormatConllLine("1", "a", "NN") + FormatConllLine("2", "b", "ADP", "TO") +
                        FormatConllLine("3", "c", "_", "#") +
                        FormatConllLine("4", "d", "VERB", "VB") + FormatConllLine("5", "e", "JJ"),
                    names);
  EXPECT_EQ(FormatSentence(corpus, 0), "a/NOUN b/PRT c/. d/VERB e/ADJ");
}

TEST_F(PosReadersTest, TwoColumnTreebankAcceptsAnySeparatorAndHeader) {
  for (const char* text :
       {"# SYM\n3,5 NUM\n, PUNCT\n\n#tag X\n\" PUNCT\n",
        "# sent_id = 1\n#\tSYM\n3,5\tNUM\n,\t.\n\n\n# newpar\n#tag\tx\n\"\tpunct",
        "\uFEFFword\tUPOS\r\n#\tSYM\t\r\n3,5\tNUM\t\r\n,\t.\r\n\t\t\r\n#tag\tX\r\n\"\"\"\"\t.\r\n",
        "word,tag\n#,SYM\n\"3,5\",NUM\n\",\",PUNCT\n,\n#tag,X\n\"\"\"\",PUNCT\n",
        "#;SYM\n3,5;NUM\n,;PUNCT\n;\n#tag;X\n\"\"\"\";PUNCT\n"}) {
    const Corpus corpus = ParseTreebank(text);
    ASSERT_EQ(corpus.size(), 2) << text;
    EXPECT_EQ(FormatSentence(corpus, 0), "#/X 3,5/NUM ,/.") << text;
    EXPECT_EQ(FormatSentence(corpus, 1), "#tag/X \"/.") << text;
  }
}

TEST_F(PosReadersTest, TwoColumnTreebankAcceptsFineTagsAndTagSets) {
  const TagNames names(WriteFile("POS\tPRT\n#\t.\n"));
  const Corpus corpus = ParseTreebank("'s POS\n# #\nSan José\tNOUN|X\nb _\n", names);
  EXPECT_EQ(FormatSentence(corpus, 0), "'s/PRT #/. San José/NOUN|X b");
}

TEST_F(PosReadersTest, DetectsTwoColumnsButNotTwoWordSentences) {
  const auto is_conll = [&](std::string_view text) {
    data::LineReader lines(WriteFile(text));
    return IsLikelyConll(lines);
  };
  for (const char* text : {"The DET\nboat NOUN\n", "# a = b\nGo\tVERB\n", "word,tag\na,DET\n"}) {
    EXPECT_TRUE(is_conll(text)) << text;
  }
  for (const char* text : {"Malcolm X\n", "Hello .\n", "first part\n", "price tag\n",
                           "FIRST PART\nThe session is open.\n"}) {
    EXPECT_FALSE(is_conll(text)) << text;
  }
}

TEST_F(PosReadersTest, PrintedLabelsRoundTrip) {
  const std::vector<std::string> pieces = {"a", "É", "#", "_", "1", "-", "|", "字"};
  base::Random random(1);
  Corpus corpus = MakeCorpus({"a/NOUN"});
  for (int sentence = 0; sentence < 300; ++sentence) {
    std::vector<std::string> forms(random.UniformInt(5));
    std::vector<TagSet> labels;
    for (std::string& form : forms) {
      form = random.SampleElement(pieces) + JoinRandomPieces(pieces, 3, random);
      labels.push_back(random.Bernoulli(0.2) ? kAnyTag : 1 + random.UniformInt(kAnyTag));
    }
    corpus.AddSentence(std::vector<std::string_view>(forms.begin(), forms.end()), labels);
  }
  std::string text;
  PrintLabeledCorpus(corpus, [&](std::string_view block) { text += block; });
  const Corpus read = ParseTreebank(text);
  EXPECT_EQ(read.vocabulary.strings(), corpus.vocabulary.strings());
  EXPECT_EQ(read.words, corpus.words);
  EXPECT_EQ(read.labels, corpus.labels);
  EXPECT_EQ(read.sentence_offsets, corpus.sentence_offsets);
}

TEST_F(PosReadersTest, ParsesOrRejectsMutatedFilesWithFileName) {
  const std::vector<std::string> pieces = {"\t", "\n", " ", "1", "-", "|", "\"", ",", "{", "\xFF"};
  const Corpus pair = MakeCorpus({"a b", "c d"});
  using ReadFunction = std::function<void(const std::filesystem::path&)>;
  const std::vector<std::pair<std::string, ReadFunction>> readers = {
      {FormatConllLine("1", "a", "DET") + FormatConllLine("2", "b", "NOUN|ADJ"),
       [](const auto& file) { ReadTreebank(file, TagNames(), LabelMode::kSets); }},
      {"a\tDET\n\"b\",ADJ\n{\"word\":\"c\",\"pos\":\"adv\",\"forms\":[{\"form\":\"d\"}]}\n",
       [](const auto& file) { ReadLexicon(file, "", TagNames()); }},
      {"a DET\n# SYM\n\nb NOUN|ADJ\n",
       [](const auto& file) { ReadTreebank(file, TagNames(), LabelMode::kSets); }},
      {"0-0 1-1\n1-0\n", [&](const auto& file) { ReadAlignments(file, pair, pair); }}};
  base::Random random(1);
  for (const auto& [valid_text, read] : readers) {
    int rejected_count = 0;
    for (int trial = 0; trial < 300; ++trial) {
      std::string text = valid_text;
      text.replace(random.UniformInt(text.size()), random.UniformInt(4),
                   JoinRandomPieces(pieces, 2, random));
      const auto file = WriteFile(text);
      try {
        read(file);
      } catch (const base::InputError& error) {
        ++rejected_count;
        ASSERT_THAT(error.what(), testing::StartsWith(file.string())) << text;
      }
    }
    EXPECT_THAT(rejected_count, testing::AllOf(testing::Gt(0), testing::Lt(300)));
  }
}

TEST_F(PosReadersTest, DictionaryAcceptsAnySeparatorAndHeader) {
  for (const char* text :
       {"más\tADV\nla\tDET\nla\tPRON\n,\t.\n",
        "\uFEFFword;tag\r\nmás;ADV\r\nla;DET PRON\r\n,;.\r\n",
        "Word,POS\n\"más\",\"adv\"\n,\nla,DET|PRON\n\",\",PUNCT",
        "# A note.\n\nma\u0301s ADV\nla  DET PRON\n, .\n", "más\tADV\t\nla\tDET\tPRON\n,\t.\t\n"}) {
    const Lexicon lexicon = ParseDictionary(text);
    EXPECT_EQ(lexicon.keys().size(), 3) << text;
    EXPECT_EQ(LookUpTags(lexicon, "más"), "ADV") << text;
    EXPECT_EQ(LookUpTags(lexicon, "la"), "PRON|DET") << text;
    EXPECT_EQ(LookUpTags(lexicon, ","), ".") << text;
  }
}

TEST_F(PosReadersTest, CapitalizedEntryDoesNotApplyToLowercaseWord) {
  const Lexicon lexicon = ParseDictionary("Essen\tNOUN\nessen\tVERB\n");
  EXPECT_EQ(LookUpTags(lexicon, "essen"), "VERB");
  EXPECT_EQ(LookUpTags(lexicon, "Essen"), "NOUN|VERB");
}

TEST_F(PosReadersTest, WiktextractGivesInflectedForms) {
  const std::string entries =
      R"({"word":"comer","pos":"verb","lang_code":"es","forms":[{"form":"come"},)"
      R"({"form":"es-conj","tags":["inflection-template"]}]})"
      "\n"
      R"({"word":"-ito","pos":"suffix","lang_code":"es"})"
      "\n";
  const Lexicon lexicon = ParseDictionary(entries);
  EXPECT_EQ(lexicon.keys().size(), 2);
  EXPECT_EQ(LookUpTags(lexicon, "come"), "VERB");
  EXPECT_THAT(
      [&] { ParseDictionary(entries + R"({"word":"come","pos":"adv","lang_code":"it"})"); },
      testing::ThrowsMessage<base::InputError>(testing::HasSubstr(":3: this entry's language")));
}

TEST_F(PosReadersTest, LemmasMatchInflectionsAndCompounds) {
  const Lexicon lexicon = ParseDictionary("cantar\tVERB\nhaus\tNOUN\n");
  EXPECT_EQ(lexicon.FindStemMatch("cantamos").tags, MakeTagSet(kVerb));
  EXPECT_EQ(lexicon.FindStemMatch("cantamos").remainder, "mos");
  EXPECT_EQ(lexicon.FindHeadMatch("rathaus").tags, MakeTagSet(kNoun));
  EXPECT_EQ(lexicon.FindStemMatch("canoa").tags, 0);
}

TEST_F(PosReadersTest, BlankLinesPastTheLastPairAreIgnored) {
  for (const bool source_is_longer : {false, true}) {
    Corpus source = ReadTokenized(WriteFile("a b\n\n"));
    Corpus target = ReadTokenized(WriteFile("c\n\n \n\n"));
    if (source_is_longer) std::swap(source, target);
    MatchLengths("source", source, "target", target);
    EXPECT_EQ(source.size(), 2);
    EXPECT_EQ(target.size(), 2);
    EXPECT_EQ(ReadAlignments(WriteFile("0-0\n\n\n \n"), source, target),
              (Alignments{{{0, 0}}, {}}));
  }
}

TEST_F(PosReadersTest, OnlyOneToOneLinksAreKept) {
  const Corpus text = MakeCorpus({"a b c d", "e"});
  const Alignments alignments = ReadAlignments(WriteFile("3-2 0-0 0-1  2-3 2-3\n\n"), text, text);
  EXPECT_EQ(FormatLinks(alignments[0]), "2-3 3-2");
  EXPECT_TRUE(alignments[1].empty());
}

}  // namespace
}  // namespace wsdist::pos
