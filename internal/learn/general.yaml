# Small Python tasks that belong to no repository. Those under `kept` measure what an adapter has forgotten.
# On those under `rehearsed`, training holds it close to the model without one.
kept:
  - head: count_vowels(text)
    doc: "Return how many of the letters a, e, i, o and u the text has, in either case."
    body: "return sum(1 for c in text.lower() if c in \"aeiou\")"
    calls: [["'Open sesame'", "5"], ["''", "0"]]
  - head: second_largest(numbers)
    doc: "Return the second largest distinct number."
    body: "return sorted(set(numbers))[-2]"
    calls: [["[4, 9, 9, 1]", "4"], ["[2, 3]", "2"]]
  - head: is_leap_year(year)
    doc: "Say whether a year of the Gregorian calendar has 366 days."
    body: "return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"
    calls: [["1900", "False"], ["2000", "True"], ["2024", "True"], ["2023", "False"]]
  - head: reverse_words(text)
    doc: "Return the words of the text in reverse order, joined by spaces."
    body: "return \" \".join(reversed(text.split()))"
    calls: [["'one two three'", "'three two one'"]]
  - head: digit_sum(n)
    doc: "Return the sum of the decimal digits of a positive integer."
    body: "return sum(int(d) for d in str(n))"
    calls: [["4096", "19"], ["7", "7"]]
  - head: clamp(value, low, high)
    doc: "Return the number from low to high that is nearest to value."
    body: "return max(low, min(value, high))"
    calls: [["5, 1, 3", "3"], ["-2, 0, 9", "0"], ["4, 0, 9", "4"]]
  - head: initials(name)
    doc: "Return the first letter of each word, in capitals, as one string."
    body: "return \"\".join(word[0].upper() for word in name.split())"
    calls: [["'ada king lovelace'", "'AKL'"]]
  - head: running_total(numbers)
    doc: "Return a list of the sums of the first one, two, three and so on."
    body: "totals, total = [], 0\nfor n in numbers:\n    total += n\n    totals.append(total)\nreturn totals"
    calls: [["[1, 2, 3]", "[1, 3, 6]"], ["[]", "[]"]]
  - head: invert(mapping)
    doc: "Return a dictionary with the keys and values exchanged."
    body: "return {value: key for key, value in mapping.items()}"
    calls: [["{'a': 1, 'b': 2}", "{1: 'a', 2: 'b'}"]]
  - head: are_anagrams(a, b)
    doc: "Say whether two words have the same letters, each as often."
    body: "return sorted(a) == sorted(b)"
    calls: [["'silent', 'listen'", "True"], ["'aab', 'abb'", "False"]]
  - head: word_counts(text)
    doc: "Return a dictionary of how often each word occurs."
    body: "counts = {}\nfor word in text.split():\n    counts[word] = counts.get(word, 0) + 1\nreturn counts"
    calls: [["'a b a'", "{'a': 2, 'b': 1}"]]
  - head: rotate_left(items, n)
    doc: "Return the list with its first n items moved to the end."
    body: "return items[n:] + items[:n]"
    calls: [["[1, 2, 3, 4], 1", "[2, 3, 4, 1]"], ["[1, 2], 0", "[1, 2]"]]
  - head: to_fahrenheit(celsius)
    doc: "Convert a temperature from Celsius to Fahrenheit."
    body: "return celsius * 9 / 5 + 32"
    calls: [["100", "212"], ["-40", "-40"]]
  - head: dot_product(a, b)
    doc: "Return the sum of the products of the numbers at the same places."
    body: "return sum(x * y for x, y in zip(a, b))"
    calls: [["[1, 2, 3], [4, 5, 6]", "32"]]
  - head: longest_word(text)
    doc: "Return the longest word, or the first of several."
    body: "return max(text.split(), key=len)"
    calls: [["'a tall green fence'", "'green'"]]
  - head: divisors(n)
    doc: "Return all the divisors of a positive integer, in order."
    body: "return [d for d in range(1, n + 1) if n % d == 0]"
    calls: [["12", "[1, 2, 3, 4, 6, 12]"], ["1", "[1]"]]
  - head: is_sorted(numbers)
    doc: "Say whether no number is smaller than the one before it."
    body: "return all(a <= b for a, b in zip(numbers, numbers[1:]))"
    calls: [["[1, 1, 2]", "True"], ["[2, 1]", "False"], ["[]", "True"]]
  - head: transpose(rows)
    doc: "Return the columns of a table, each as a list."
    body: "return [list(column) for column in zip(*rows)]"
    calls: [["[[1, 2], [3, 4], [5, 6]]", "[[1, 3, 5], [2, 4, 6]]"]]
  - head: minutes_of(clock)
    doc: "Return the minutes since midnight of a time such as '02:30'."
    body: "hours, minutes = clock.split(\":\")\nreturn int(hours) * 60 + int(minutes)"
    calls: [["'02:30'", "150"], ["'00:05'", "5"]]
  - head: common_items(a, b)
    doc: "Return, sorted, the distinct items that both lists have."
    body: "return sorted(set(a) & set(b))"
    calls: [["[3, 1, 2, 3], [3, 2, 9]", "[2, 3]"]]
  - head: count_ones(n)
    doc: "Return how many ones a positive integer has in binary."
    body: "return bin(n).count(\"1\")"
    calls: [["13", "3"], ["8", "1"]]
  - head: in_groups(items, size)
    doc: "Split a list into lists of that size. The last may be shorter."
    body: "return [items[i : i + size] for i in range(0, len(items), size)]"
    calls: [["[1, 2, 3, 4, 5], 2", "[[1, 2], [3, 4], [5]]"]]
  - head: hamming(a, b)
    doc: "Return the number of places at which two equally long texts differ."
    body: "return sum(x != y for x, y in zip(a, b))"
    calls: [["'karolin', 'kathrin'", "3"]]
  - head: spread(numbers)
    doc: "Return the largest number less the smallest."
    body: "return max(numbers) - min(numbers)"
    calls: [["[3, -1, 7]", "8"]]
  - head: without_none(items)
    doc: "Return the list without its None values."
    body: "return [item for item in items if item is not None]"
    calls: [["[0, None, '', 2]", "[0, '', 2]"]]
  - head: is_power_of_two(n)
    doc: "Say whether a positive integer is 1, 2, 4, 8 and so on."
    body: "return n & (n - 1) == 0"
    calls: [["64", "True"], ["12", "False"], ["1", "True"]]
  - head: slug(title)
    doc: "Return the title in lower case, with a hyphen between its words."
    body: "return \"-\".join(title.lower().split())"
    calls: [["'Hello Big World'", "'hello-big-world'"]]
  - head: most_common(items)
    doc: "Return the item that occurs most often in a list."
    body: "return max(items, key=items.count)"
    calls: [["[1, 2, 2, 3]", "2"], ["['b', 'a', 'b']", "'b'"]]
  - head: sum_of_evens(numbers)
    doc: "Return the sum of the even numbers."
    body: "return sum(n for n in numbers if n % 2 == 0)"
    calls: [["[1, 2, 3, 4]", "6"], ["[]", "0"]]
  - head: extension(path)
    doc: "Return what follows the last dot of a file's name."
    body: "return path.rsplit(\".\", 1)[1]"
    calls: [["'notes.tar.gz'", "'gz'"]]
rehearsed:
  - head: average(numbers)
    doc: "Return the mean of a list that is not empty."
    body: "return sum(numbers) / len(numbers)"
    calls: [["[1, 2, 6]", "3"]]
  - head: squares(n)
    doc: "Return the squares of the integers from 1 to n."
    body: "return [i * i for i in range(1, n + 1)]"
    calls: [["3", "[1, 4, 9]"]]
  - head: last_line(text)
    doc: "Return the last line of a text."
    body: "return text.splitlines()[-1]"
    calls: [["'a\\nb'", "'b'"]]
  - head: merge(a, b)
    doc: "Return a new dictionary with the items of both. Those of b win."
    body: "merged = dict(a)\nmerged.update(b)\nreturn merged"
    calls: [["{'x': 1}, {'x': 2, 'y': 3}", "{'x': 2, 'y': 3}"]]
  - head: sign(n)
    doc: "Return -1, 0 or 1 for a negative number, zero or a positive one."
    body: "if n < 0:\n    return -1\nif n > 0:\n    return 1\nreturn 0"
    calls: [["-4", "-1"], ["0", "0"]]
  - head: pad(text, width)
    doc: "Put zeros before the text until it is that wide."
    body: "return text.rjust(width, \"0\")"
    calls: [["'7', 3", "'007'"]]
  - head: index_of(items, wanted)
    doc: "Return the first place of an item, or -1."
    body: "for i, item in enumerate(items):\n    if item == wanted:\n        return i\nreturn -1"
    calls: [["[4, 5], 5", "1"], ["[], 1", "-1"]]
  - head: lengths(words)
    doc: "Return a dictionary from each word to its length."
    body: "return {word: len(word) for word in words}"
    calls: [["['ab', 'c']", "{'ab': 2, 'c': 1}"]]
  - head: halve_until_odd(n)
    doc: "Divide a positive integer by two for as long as it is even."
    body: "while n % 2 == 0:\n    n //= 2\nreturn n"
    calls: [["24", "3"]]
  - head: only_digits(text)
    doc: "Return the text without anything but its digits."
    body: "return \"\".join(c for c in text if c.isdigit())"
    calls: [["'a1-2b'", "'12'"]]
  - head: by_age(people)
    doc: "Return the dictionaries sorted by their 'age'."
    body: "return sorted(people, key=lambda person: person[\"age\"])"
    calls: [["[{'age': 3}, {'age': 1}]", "[{'age': 1}, {'age': 3}]"]]
  - head: safe_divide(a, b)
    doc: "Return a divided by b, or None if b is zero."
    body: "if b == 0:\n    return None\nreturn a / b"
    calls: [["6, 3", "2"], ["1, 0", "None"]]
