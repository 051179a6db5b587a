#include "data/io/workbook.h"

#include <zip.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <memory>
#include <pugixml.hpp>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/line_reader.h"
#include "data/io/number_format.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

constexpr size_t kMaxUncompressedBytes = size_t{1} << 28U;  // Of one part, and of all cells' text.
constexpr int64_t kMaxRowNumber = 1'048'576;

// Some writers put a namespace prefix on every name.
std::string_view GetLocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

std::vector<pugi::xml_node> GetChildren(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> children;
  for (const pugi::xml_node child : parent) {
    if (GetLocalName(child.name()) == name) children.push_back(child);
  }
  return children;
}

pugi::xml_node GetChild(pugi::xml_node parent, std::string_view name) {
  return parent.find_child(
      [&](pugi::xml_node child) { return GetLocalName(child.name()) == name; });
}

// Joins the runs of rich text, omits phonetic guides, and decodes escapes such as _x000D_.
std::string ReadRichText(pugi::xml_node item) {
  std::string escaped = GetChild(item, "t").child_value();
  for (const pugi::xml_node run : GetChildren(item, "r"))
    escaped += GetChild(run, "t").child_value();
  std::string text;
  for (std::string_view rest = escaped; !rest.empty();) {
    uint32_t code_point = 0;
    const bool is_escape = rest.size() >= 7 && rest.starts_with("_x") && rest[6] == '_' &&
                           std::from_chars(&rest[2], &rest[6], code_point, 16).ptr == &rest[6];
    if (is_escape) {
      AppendCharacter(code_point, text);
    } else {
      text += rest.front();
    }
    rest.remove_prefix(is_escape ? 7 : 1);
  }
  return text;
}

// Returns the row number and the column index of a reference such as B7.
std::pair<int64_t, size_t> ParseCellReference(std::string_view reference) {
  const size_t letter_count = reference.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  const size_t row =
      letter_count > 3 ? 0 : ParseUnsignedInteger(reference.substr(letter_count)).value_or(0);
  if (letter_count == 0 || row == 0 || row > kMaxRowNumber)
    throw base::InputError("the workbook has the invalid cell name " + QuoteForMessage(reference));
  size_t column = 0;
  for (const char letter : reference.substr(0, letter_count))
    column = column * 26 + letter - 'A' + 1;
  return {row, column - 1};
}

class WorkbookParser {
 public:
  explicit WorkbookParser(std::string_view bytes) : archive_(nullptr, zip_discard) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (archive_) return;
    zip_source_free(source);
    throw base::InputError("the workbook is corrupt or truncated");
  }

  std::vector<Worksheet> Parse() {
    const pugi::xml_document workbook = LoadPart("xl/workbook.xml");
    const pugi::xml_node root = workbook.document_element();
    if (!root) throw base::InputError("this archive is not a workbook; save it as .xlsx or CSV");
    is_1904_epoch_ = GetChild(root, "workbookPr").attribute("date1904").as_bool();
    std::map<std::string, std::string> paths_by_id;
    const pugi::xml_document relationships = LoadPart("xl/_rels/workbook.xml.rels");
    for (const auto relationship : GetChildren(relationships.document_element(), "Relationship")) {
      const std::string target = relationship.attribute("Target").value();
      const std::string path = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      const std::string_view type = relationship.attribute("Type").value();
      if (type.ends_with("/sharedStrings")) ReadSharedStrings(LoadPart(path));
      if (type.ends_with("/styles")) ReadNumberFormats(LoadPart(path));
      paths_by_id[relationship.attribute("Id").value()] = path;
    }
    std::vector<Worksheet> sheets;
    for (const pugi::xml_node entry : GetChildren(GetChild(root, "sheets"), "sheet")) {
      const pugi::xml_attribute id = entry.find_attribute(
          [](pugi::xml_attribute attribute) { return GetLocalName(attribute.name()) == "id"; });
      const std::string_view state = entry.attribute("state").as_string("visible");
      ReadSheet(LoadPart(std::exchange(paths_by_id[id.value()], "")).document_element(),
                sheets.emplace_back(entry.attribute("name").value(), state != "visible"));
    }
    return sheets;
  }

 private:
  // Returns an empty document if the archive has no such part.
  pugi::xml_document LoadPart(const std::string& path) const {
    pugi::xml_document document;
    zip_stat_t status;
    if (zip_stat(archive_.get(), path.c_str(), ZIP_FL_NOCASE, &status) != 0) return document;
    if (status.size > kMaxUncompressedBytes) ThrowTooLarge();
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen_index(archive_.get(), status.index, 0), zip_fclose);
    std::string xml(status.size + 1, '\0');  // Reading past the end verifies the checksum.
    if (!file || zip_fread(file.get(), xml.data(), xml.size()) != std::ssize(xml) - 1 ||
        !document.load_buffer(xml.data(), status.size,
                              pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      throw base::InputError("the workbook is corrupt or encrypted, in its part " +
                             QuoteForMessage(path));
    }
    return document;
  }

  [[noreturn]] static void ThrowTooLarge() {
    throw base::InputError(
        std::format("the workbook is over {} bytes when uncompressed; save the "
                    "sheet as CSV",
                    kMaxUncompressedBytes));
  }

  void ReadSharedStrings(const pugi::xml_document& part) {
    for (const pugi::xml_node item : GetChildren(part.document_element(), "si"))
      shared_strings_.push_back(ReadRichText(item));
  }

  void ReadNumberFormats(const pugi::xml_document& part) {
    const pugi::xml_node root = part.document_element();
    for (const pugi::xml_node format : GetChildren(GetChild(root, "numFmts"), "numFmt"))
      codes_by_format_[format.attribute("numFmtId").as_int()] =
          format.attribute("formatCode").value();
    for (const pugi::xml_node style : GetChildren(GetChild(root, "cellXfs"), "xf"))
      formats_by_style_.push_back(style.attribute("numFmtId").as_int());
  }

  std::string ReadCell(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = GetChild(cell, "v").text();
    if (type == "inlineStr") return ReadRichText(GetChild(cell, "is"));
    if (value.empty()) return "";
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    if (type == "s") {
      if (value.as_uint() >= shared_strings_.size())
        throw base::InputError("the workbook is corrupt: a shared string is missing");
      return shared_strings_[value.as_uint()];
    }
    if (type != "n") return value.get();
    const size_t style = cell.attribute("s").as_uint();
    const int format = style < formats_by_style_.size() ? formats_by_style_[style] : 0;
    const auto code = codes_by_format_.find(format);
    return FormatSpreadsheetNumber(
        value.as_double(),
        code == codes_by_format_.end() ? GetBuiltinNumberFormat(format) : code->second,
        is_1904_epoch_);
  }

  void SetCell(int64_t row, size_t column, std::string text, Worksheet& sheet) {
    constexpr size_t kBytesPerCell = 16;
    if (text.empty()) return;
    text_byte_count_ += text.size() + kBytesPerCell;
    if (text_byte_count_ > kMaxUncompressedBytes) ThrowTooLarge();
    sheet.rows[row][column] = std::move(text);
  }

  void ReadSheet(pugi::xml_node root, Worksheet& sheet) {
    int64_t row_number = 0;
    for (const pugi::xml_node row : GetChildren(GetChild(root, "sheetData"), "row")) {
      row_number =
          std::clamp<int64_t>(row.attribute("r").as_llong(row_number + 1), 1, kMaxRowNumber);
      size_t column = 0;
      for (const pugi::xml_node cell : GetChildren(row, "c")) {
        if (const auto name = cell.attribute("r")) column = ParseCellReference(name.value()).second;
        const std::string_view type = cell.attribute("t").value();
        const std::optional<std::string> text = NormalizeLine(ReadCell(cell));
        if (!text || type == "e") {
          sheet.errors_by_row[row_number] =
              std::format("column {} holds {}", column + 1, text.value_or("invalid UTF-8"));
        } else if (text->empty() && type != "str" && !GetChild(cell, "f").empty()) {
          sheet.errors_by_row[row_number] = std::format(
              "column {} holds a formula without a value; open and save the workbook", column + 1);
        }
        SetCell(row_number, column++, CollapseWhitespace(text.value_or("")), sheet);
      }
    }
    for (const pugi::xml_node merge : GetChildren(GetChild(root, "mergeCells"), "mergeCell"))
      FillMergedCells(merge.attribute("ref").value(), sheet);
  }

  void FillMergedCells(std::string_view range, Worksheet& sheet) {
    const auto [first_row, column] = ParseCellReference(range.substr(0, range.find(':')));
    const auto [last_row, last_column] = ParseCellReference(range.substr(range.find(':') + 1));
    auto row = sheet.rows.find(first_row);
    if (column != last_column || row == sheet.rows.end() || !row->second.contains(column)) return;
    const std::string text = row->second[column];
    for (++row; row != sheet.rows.end() && row->first <= last_row; ++row)
      SetCell(row->first, column, text, sheet);
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
  bool is_1904_epoch_ = false;
  std::vector<std::string> shared_strings_;
  std::map<int, std::string> codes_by_format_;
  std::vector<int> formats_by_style_;
  size_t text_byte_count_ = 0;
};

}  // namespace

std::vector<Worksheet> ParseWorkbook(std::string_view bytes) {
  return WorkbookParser(bytes).Parse();
}

}  // namespace wsdist::data
