# Ten kinds of task, model-written for this lab. Seed n takes prompt n of each kind, so no two seeds share one.

arithmetic:
  - A baker sells 14 loaves an hour. How many does she sell in 6 hours, and why?
  - Share 91 marbles equally among 7 children, step by step.
  - A coat costs 80 euros and is reduced by a quarter. Work out the new price.
  - Which is larger, three fifths or five eighths? Show the working.
  - A train covers 210 km in 3 hours. Find its speed and explain how.
  - Add up the odd numbers from 1 to 15, one at a time.
logic:
  - Every wren is a bird, and no bird has gills. What follows about wrens?
  - Ana is older than Ben, and Ben is older than Cy. Who is youngest, and why?
  - If it rains, the path is wet. The path is dry. What can we conclude?
  - One of three boxes holds a key. It is not the red or the blue one. Where is it?
  - Some painters are tall. Must some tall people be painters? Explain.
  - Yesterday was two days before Friday. Reason out what day tomorrow is.
science:
  - Explain why ice floats on water.
  - How does a vaccine prepare the body for an infection?
  - Describe what makes the tides rise and fall.
  - Why do the leaves of many trees change colour in autumn?
  - What happens inside a battery when it powers a lamp?
  - Explain why we see lightning before we hear thunder.
history:
  - How did the printing press change life in Europe?
  - Describe the goods and ideas that travelled along the Silk Road.
  - Why did the first cities grow up beside rivers?
  - Give a short account of the first landing on the Moon.
  - What did the railways do to towns in the nineteenth century?
  - Why did the Romans build so many roads?
story:
  - Tell a story about a lighthouse keeper who receives a strange parcel.
  - "Continue this tale: The last bus had gone, and the snow was getting deeper."
  - Write a fable in which a heron outwits a fox.
  - Tell of a girl who finds a door at the back of the library.
  - "Continue this scene: The captain read the message twice and locked it away."
  - Write a story about a robot's first day on a farm.
verse:
  - Write a poem about a harbour at dawn.
  - Make up a rhyme that helps a child to remember the seasons.
  - Compose a lullaby for a restless puppy.
  - Write a few verses in praise of an old bicycle.
  - Write a song that sailors might sing on the way home.
  - Describe a thunderstorm in rhyming couplets.
code:
  - Write a Python function that reverses the words of a sentence.
  - Write an SQL query that counts the orders of each customer.
  - Show a JavaScript loop that prints the first ten square numbers.
  - Write a shell script that lists the five largest files in a folder.
  - Write a C function that finds the smallest number in an array.
  - Give the HTML for a page with a heading and a list of three links.
language:
  - "Correct this sentence and explain the mistakes: Me and him goes there yesterday."
  - "Translate into French, word by word: The cat sleeps in the garden."
  - "Rewrite this formally: Hey, can't make it tonight, sorry about that."
  - Explain the difference between "affect" and "effect", with examples.
  - "Put this in the passive voice, and say what changed: The storm broke the fence."
  - Give five words that mean nearly the same as "quick", and use each.
planning:
  - List the steps for making vegetable soup.
  - Plan a weekend of walking for a family with two small children.
  - How should I go about mending a flat tyre?
  - Draw up a week's timetable for revising three subjects.
  - What should I do, and in what order, when moving house?
  - Give instructions for growing tomatoes on a balcony.
people:
  - My friend has failed her driving test and feels awful. What could I say?
  - Tom hid the biscuits while Mia was out. Where will she look for them, and why?
  - Write an apology to a neighbour whose window I broke.
  - Is it ever right to lie to spare someone's feelings? Give both sides.
  - Two colleagues each want the credit for one idea. How can they settle it?
  - Sam smiled at the gift but never used it. What might he have been thinking?
