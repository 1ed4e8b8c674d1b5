"""The help text of each option of `infoatoms pid`."""

HELP = {
    "sources": "The source columns: names, globs or numbers from 0, with commas between or by repeating the "
    "option. Quote a glob. '*' takes all that have no other role.",
    "target": "The target columns. Several make one joint variable.",
    "episodes": "The episode or trial of each row of a time series. Default: episode_id, if there is such a "
    "column; '' takes none.",
    "order": "How many sources are decomposed together. Default: 2, or 3 with --interactions.",
    "measure": "The measure of redundancy: imin (default), mmi, broja, ccs, sx, or gaussian, which needs no "
    "bins.",
    "bins": "Bins for each source. Default: chosen from the data.",
    "method": "How bins are placed: quantile (equally full; default), uniform (equally wide) or distinct.",
    "edges": "Fixed bin edges for the sources. Bins are closed on the right.",
    "target_bins": "Bins for each target column.",
    "target_edges": "Fixed bin edges for the target.",
    "discrete": "Take every distinct value as a symbol, and bin nothing.",
    "sample_subsets": "Average over this many random subsets, in place of all.",
    "surrogates": "How the target is reordered to find chance: permutation, which takes the rows as "
    "independent, or episode, shift, circular or blocks for a time series. Default: chosen "
    "from the rows.",
    "n_surrogates": "Surrogates behind each test. Default: 200.",
    "interval": "Add confidence intervals, such as 0.95.",
    "seed": "Fixes the surrogates and any sample of subsets.",
    "device": "A GPU to work on, such as cuda or cuda:1.",
    "labels": "Columns whose cells are categories exactly as written, even numbers, long ids or NA.",
    "drop_missing": "Leave out rows with missing or infinite values, and say how many.",
    "decimal": "The decimal mark, '.' or ',', if numbers such as 1,234 leave it open.",
    "encoding": "That of a text file: cp1252 for Excel's plain CSV, utf-16 for its Unicode text.",
    "header": "Whether a row names the columns, if the file leaves it open.",
    "row_names": "The header has no name for the first column.",
    "sheet": "The sheet of a workbook, if several have the columns.",
    "dim_order": "A letter for each axis of the arrays: s for samples, p for columns, r for trials. So ps "
    "is channels by time. Under sp, further axes are columns too. Under three letters, a "
    "matrix is one column and a vector has a value for each trial.",
    "as_json": "Print JSON in place of the table. Notes go to standard error.",
    "out": "Also write the result as .json or .csv, or plot it as .png, .svg or .pdf. Repeatable.",
    "subsets_out": "Also write a CSV with a row for each subset, or for each that --significant finds.",
    "significant": "List the subsets that have any of a quantity, such as synergy.",
    "per": "With --significant, list each subset (default) or unit.",
    "control": "With --significant, limit the share of false findings (fdr; default) or the chance of any "
    "(fwer).",
    "given": "Columns to condition on, such as a confound.",
    "lag": "Take the target this many rows later. No lag reaches across episodes, or across a row that was "
    "left out.",
    "compare_with": "Other source columns: test the difference between --sources and these.",
    "over_time": "Analyse each step of equally long episodes, which are the trials.",
    "correction": "With --over-time, correct the p-values across times by maximum (default) or cluster.",
    "dynamics": "Decompose what pairs tell about their own future (PhiID). Takes no target.",
    "interactions": "Estimate the O-information of groups of sources. Takes no target.",
    "search": "Find the best group of this size, with or without a target.",
    "by": "What --search looks for: synergy (default) or redundancy.",
}
