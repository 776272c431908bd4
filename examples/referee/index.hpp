// A small search over documents, each a list of words' numbers.
#pragma once

#include <cstddef>
#include <vector>

using document = std::vector<int>;

/// For each word below `words`, the number of documents that have it.
std::vector<int> document_counts(const std::vector<document>& documents, int words);

/// Each document's score for the query: over its words that the query has, the sum of
/// log(documents / count).
std::vector<float> scores(const std::vector<document>& documents, const document& query,
                          const std::vector<int>& counts);

/// The places of the `count` largest counts, or of all if there are fewer. The largest comes first,
/// and of equal ones the earliest.
std::vector<std::size_t> commonest(const std::vector<int>& counts, std::size_t count);
