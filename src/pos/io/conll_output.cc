#include "pos/io/conll_output.h"

#include <string>
#include <vector>

#include "data/text/unicode.h"
#include "pos/io/conll.h"
#include "pos/io/string_split.h"
#include "pos/io/tokenizer.h"
#include "pos/tagger/tagger.h"

namespace wsdist::pos {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;

void FlushOutput(std::string& output, const OutputSink& sink) {
  sink(output);
  output.clear();
}

// Returns the text between token `index` and the next one; a space after the last token. The
// tokenizer also splits at control characters and zero-width spaces, which `# text` must not
// contain outside a word, so a gap with any of them becomes a space.
std::string_view GetGapAfter(std::span<const std::string_view> source_ranges, size_t index) {
  if (index + 1 == source_ranges.size()) return " ";
  const std::string_view gap(source_ranges[index].end(), source_ranges[index + 1].begin());
  return gap == " " || data::TrimWhitespace(gap).empty() ? gap : " ";
}

// Splits at whitespace and control characters. A single non-ASCII space between other characters,
// such as the no-break space in a number, stays inside its token, as CoNLL-U allows.
void SplitPretokenizedLine(std::string_view line, std::vector<std::string_view>& tokens) {
  tokens.clear();
  bool continues_token = false;
  bool is_after_separator = true;
  while (!line.empty()) {
    const data::Utf8Character next = data::DecodeFirstCharacter(line);
    const bool is_separator = next.code_point <= ' ' || data::IsSpace(next.code_point);
    if (!is_separator) {
      if (!continues_token) tokens.push_back(line);
      tokens.back() = {tokens.back().begin(), line.begin() + next.byte_count};
    }
    continues_token = !is_separator || (!is_after_separator && next.code_point > ' ');
    is_after_separator = is_separator;
    line.remove_prefix(next.byte_count);
  }
}

class StreamTagger {
 public:
  StreamTagger(const TaggerModel& model, data::LineReader& lines, InputFormat format,
               TagScheme scheme, const OutputSink& sink)
      : tagger_(model),
        tokenizer_(model.clitics),
        lines_(lines),
        conll_reader_(lines, nullptr),
        format_(format),
        scheme_(scheme),
        sink_(sink) {}

  void TagAll() {
    try {
      while (format_ == InputFormat::kConll ? TagConllSentence() : TagLine()) {
        if (output_.size() >= kBlockBytes || !lines_.IsReady()) FlushOutput(output_, sink_);
      }
    } catch (const base::InputError&) {
      FlushOutput(output_, sink_);
      throw;
    }
    FlushOutput(output_, sink_);
  }

 private:
  // Returns false for an empty sentence, which is recorded in the next sentence's comments.
  bool BeginSentence(std::span<const std::string_view> forms) {
    ++sentence_id_;
    if (forms.empty()) {
      ++pending_empty_count_;
      return false;
    }
    for (; pending_empty_count_ > 0; --pending_empty_count_) {
      output_.append(kEmptyLineComment) += '\n';
      if (output_.size() >= kBlockBytes) FlushOutput(output_, sink_);
    }
    return true;
  }

  // This and TagLine return false at the end of the input.
  bool TagConllSentence() {
    if (!conll_reader_.ReadSentence()) return false;
    const auto forms = conll_reader_.forms();
    if (!BeginSentence(forms)) return true;
    if (conll_reader_.has_two_columns()) {
      AppendSentenceHeader(sentence_id_, JoinWords(forms), output_);
    }
    conll_reader_.AppendRetagged(tagger_(forms), scheme_, output_);
    return true;
  }

  bool TagLine() {
    const auto line = lines_.ReadLine();
    if (!line) return false;
    if (format_ == InputFormat::kTokens) {
      SplitPretokenizedLine(*line, tokens_);
      TagTokens(tokens_, tokens_);
    } else {
      const auto& forms = tokenizer_.Split(*line);
      TagTokens(forms, tokenizer_.source_ranges());
    }
    return true;
  }

  void TagTokens(std::span<const std::string_view> forms,
                 std::span<const std::string_view> source_ranges) {
    if (!BeginSentence(forms)) return;
    sentence_text_.clear();
    for (size_t index = 0; index < forms.size(); ++index) {
      sentence_text_.append(forms[index]).append(GetGapAfter(source_ranges, index));
    }
    sentence_text_.pop_back();
    AppendSentenceHeader(sentence_id_, sentence_text_, output_);
    const auto tags = tagger_(forms);
    for (size_t index = 0; index < forms.size(); ++index) {
      AppendWord(index, forms[index], GetTagName(tags[index], scheme_),
                 !GetGapAfter(source_ranges, index).empty(), output_);
    }
    output_ += '\n';
  }

  Tagger tagger_;
  Tokenizer tokenizer_;
  data::LineReader& lines_;
  ConllReader conll_reader_;
  InputFormat format_;
  TagScheme scheme_;
  const OutputSink& sink_;
  int64_t sentence_id_ = 0;  // Counts empty sentences too, so it is the line number of raw text.
  int64_t pending_empty_count_ = 0;
  std::vector<std::string_view> tokens_;
  std::string sentence_text_;
  std::string output_;
};

}  // namespace

void TagStream(const TaggerModel& model, const std::filesystem::path& file, InputFormat format,
               TagScheme scheme, const OutputSink& sink) {
  data::LineReader lines(file, data::LineReader::BufferingMode::kInteractive);
  if (format == InputFormat::kAuto && IsLikelyConll(lines)) format = InputFormat::kConll;
  StreamTagger(model, lines, format, scheme, sink).TagAll();
}

void PrintLabeledCorpus(const Corpus& corpus, const OutputSink& sink) {
  std::string output;
  for (size_t sentence = 0; sentence < corpus.size(); ++sentence) {
    const auto forms = corpus.GetForms(sentence);
    const auto labels = corpus.SliceSentence(sentence, corpus.labels);
    AppendSentenceHeader(static_cast<int64_t>(sentence) + 1, JoinWords(forms), output);
    for (size_t index = 0; index < forms.size(); ++index) {
      AppendWord(index, forms[index], FormatTags(labels[index]), true, output);
    }
    output += '\n';
    if (output.size() >= kBlockBytes) FlushOutput(output, sink);
  }
  FlushOutput(output, sink);
}

}  // namespace wsdist::pos
