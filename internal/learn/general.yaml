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
  - head: run_lengths(text)
    doc: "Describe the text as a list of pairs: a character, and how often it comes in a row."
    body: "runs = []\nfor c in text:\n    if runs and runs[-1][0] == c:\n        runs[-1] = (c, runs[-1][1] + 1)\n    else:\n        runs.append((c, 1))\nreturn runs"
    calls: [["'aab'", "[('a', 2), ('b', 1)]"], ["''", "[]"]]
    shown: 2
  - head: merge_spans(spans)
    doc: "Join the spans that overlap or touch.\nEach is a start and an end, and they come in any order."
    body: "merged = []\nfor start, end in sorted(spans):\n    if merged and start <= merged[-1][1]:\n        merged[-1][1] = max(merged[-1][1], end)\n    else:\n        merged.append([start, end])\nreturn merged"
    calls: [["[[4, 6], [1, 4]]", "[[1, 6]]"], ["[[1, 2], [3, 4]]", "[[1, 2], [3, 4]]"]]
    shown: 1
  - head: "insert_at(numbers: list, value: int) -> int"
    doc: "Return the first place at which value could go in a sorted list."
    body: "low, high = 0, len(numbers)\nwhile low < high:\n    middle = (low + high) // 2\n    if numbers[middle] < value:\n        low = middle + 1\n    else:\n        high = middle\nreturn low"
    calls: [["[1, 3, 3], 3", "1"], ["[], 2", "0"]]
    shown: 2
  - head: "change_for(cents: int) -> list"
    doc: "Pay an amount with the fewest coins of 25, 10, 5 and 1, the largest first."
    body: "coins = []\nfor coin in (25, 10, 5, 1):\n    while cents >= coin:\n        coins.append(coin)\n        cents -= coin\nreturn coins"
    calls: [["31", "[25, 5, 1]"], ["0", "[]"]]
    shown: 2
  - head: "to_snake(name: str) -> str"
    doc: "Turn a name in camel case into one with underscores."
    body: "result = \"\"\nfor c in name:\n    if c.isupper() and result:\n        result += \"_\"\n    result += c.lower()\nreturn result"
    calls: [["'fileName'", "'file_name'"], ["'Id'", "'id'"]]
    shown: 2
  - head: parse_query(query)
    doc: "Read pairs that are written as key=value and joined by &.\nSkip any piece that has no equals sign."
    body: "pairs = {}\nfor piece in query.split(\"&\"):\n    if \"=\" in piece:\n        key, value = piece.split(\"=\", 1)\n        pairs[key] = value\nreturn pairs"
    calls: [["'a=1&b'", "{'a': '1'}"], ["''", "{}"]]
    shown: 1
  - head: "longest_streak(days: list) -> int"
    doc: "Return the length of the longest stretch of True values."
    body: "best = current = 0\nfor day in days:\n    current = current + 1 if day else 0\n    best = max(best, current)\nreturn best"
    calls: [["[True, False, True, True]", "2"], ["[]", "0"]]
    shown: 2
  - head: flatten(items)
    doc: "Return the values of nested lists as one list, in order."
    body: "flat = []\nfor item in items:\n    if isinstance(item, list):\n        flat.extend(flatten(item))\n    else:\n        flat.append(item)\nreturn flat"
    calls: [["[1, [2, [3]]]", "[1, 2, 3]"], ["[[]]", "[]"]]
    shown: 2
  - head: best_profit(prices)
    doc: "You may buy once and sell once, later. Return the most that you can gain,\nor 0 if the price only falls."
    body: "best = 0\nlowest = prices[0]\nfor price in prices:\n    lowest = min(lowest, price)\n    best = max(best, price - lowest)\nreturn best"
    calls: [["[5, 2, 6, 1]", "4"], ["[3, 1]", "0"]]
    shown: 2
  - head: "pascal_row(n: int) -> list"
    doc: "Return row n of Pascal's triangle, counting from 0."
    body: "row = [1]\nfor _ in range(n):\n    row = [1] + [row[i] + row[i + 1] for i in range(len(row) - 1)] + [1]\nreturn row"
    calls: [["0", "[1]"], ["3", "[1, 3, 3, 1]"]]
    shown: 2
  - head: "format_duration(seconds: int) -> str"
    doc: "Write a time as hours, minutes and seconds, each with two digits."
    body: "hours, rest = divmod(seconds, 3600)\nminutes, seconds = divmod(rest, 60)\nreturn f\"{hours:02d}:{minutes:02d}:{seconds:02d}\""
    calls: [["61", "'00:01:01'"], ["3600", "'01:00:00'"]]
    shown: 2
  - head: wrap_words(text, width)
    doc: "Break the text into lines of at most width characters.\nNever split a word."
    body: "lines = []\nfor word in text.split():\n    if lines and len(lines[-1]) + 1 + len(word) <= width:\n        lines[-1] += \" \" + word\n    else:\n        lines.append(word)\nreturn lines"
    calls: [["'a bc def', 4", "['a bc', 'def']"], ["'', 3", "[]"]]
    shown: 1
  - head: first_repeat(items)
    doc: "Return the first item that is seen for a second time, or None."
    body: "seen = set()\nfor item in items:\n    if item in seen:\n        return item\n    seen.add(item)\nreturn None"
    calls: [["[3, 1, 1, 3]", "1"], ["[1]", "None"]]
    shown: 1
  - head: by_initial(words)
    doc: "Group the words by their first letter, in lower case."
    body: "groups = {}\nfor word in words:\n    groups.setdefault(word[0].lower(), []).append(word)\nreturn groups"
    calls: [["['Ant', 'ape']", "{'a': ['Ant', 'ape']}"], ["[]", "{}"]]
    shown: 1
  - head: "postfix(tokens: list) -> int"
    doc: "Work out an expression in postfix order. A token is a number, '+' or '*'."
    body: "stack = []\nfor token in tokens:\n    if token == \"+\":\n        stack.append(stack.pop() + stack.pop())\n    elif token == \"*\":\n        stack.append(stack.pop() * stack.pop())\n    else:\n        stack.append(token)\nreturn stack[0]"
    calls: [["[2, 3, '+']", "5"], ["[2, 3, 4, '*', '+']", "14"]]
    shown: 2
  - head: "is_valid_address(text: str) -> bool"
    doc: "An address is valid if:\n- it has four parts, with dots between them\n- each part is a number from 0 to 255"
    body: "parts = text.split(\".\")\nif len(parts) != 4:\n    return False\nfor part in parts:\n    if not part.isdigit() or int(part) > 255:\n        return False\nreturn True"
    calls: [["'1.2.3'", "False"], ["'9.0.0.1'", "True"]]
    shown: 2
  - head: peaks(heights)
    doc: "Return the places that are higher than both of their neighbours."
    body: "result = []\nfor i in range(1, len(heights) - 1):\n    if heights[i - 1] < heights[i] > heights[i + 1]:\n        result.append(i)\nreturn result"
    calls: [["[1, 3, 2, 4]", "[1]"], ["[2, 2]", "[]"]]
    shown: 2
  - head: "ways_up(steps: int) -> int"
    doc: "Count the ways to climb a stair by one or two steps at a time."
    body: "if steps < 2:\n    return 1\nreturn ways_up(steps - 1) + ways_up(steps - 2)"
    calls: [["2", "2"], ["5", "8"]]
    shown: 2
  - head: "is_subsequence(small: str, large: str) -> bool"
    doc: "Say whether the letters of small come in large, in order but perhaps apart."
    body: "i = 0\nfor c in large:\n    if i < len(small) and small[i] == c:\n        i += 1\nreturn i == len(small)"
    calls: [["'ac', 'abc'", "True"], ["'ca', 'abc'", "False"]]
    shown: 2
  - head: "walk(moves: str) -> tuple"
    doc: "Start at (0, 0), and take a step for each of the letters N, E, S and W.\nReturn where you end."
    body: "x = y = 0\nfor move in moves:\n    if move == \"N\":\n        y += 1\n    elif move == \"S\":\n        y -= 1\n    elif move == \"E\":\n        x += 1\n    else:\n        x -= 1\nreturn (x, y)"
    calls: [["'NNE'", "(1, 2)"], ["''", "(0, 0)"]]
    shown: 1
  - head: "column_number(letters: str) -> int"
    doc: "Return the number of a spreadsheet's column."
    body: "number = 0\nfor c in letters:\n    number = number * 26 + ord(c) - ord(\"A\") + 1\nreturn number"
    calls: [["'C'", "3"], ["'AB'", "28"]]
    shown: 2
  - head: top_scores(scores, n)
    doc: "Return the names with the n highest scores. Break a tie by the alphabet."
    body: "ranked = sorted(scores, key=lambda name: (-scores[name], name))\nreturn ranked[:n]"
    calls: [["{'b': 2, 'a': 2, 'c': 1}, 2", "['a', 'b']"], ["{}, 1", "[]"]]
    shown: 1
  - head: neighbours(row, column, size)
    doc: "List the cells above, below, left and right of one in a square grid."
    body: "cells = []\nfor r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):\n    if 0 <= r < size and 0 <= c < size:\n        cells.append((r, c))\nreturn cells"
    calls: [["0, 0, 2", "[(1, 0), (0, 1)]"], ["0, 0, 1", "[]"]]
    shown: 2
  - head: "mask_card(number: str) -> str"
    doc: "Hide all but the last four characters behind stars."
    body: "if len(number) <= 4:\n    return number\nreturn \"*\" * (len(number) - 4) + number[-4:]"
    calls: [["'123456'", "'**3456'"], ["'12'", "'12'"]]
    shown: 2
