-- How the dashboard words the standing of some months' figures.
create macro state_text(is_closed, is_adjusted, is_incomplete) as
    case
        when is_closed and is_incomplete then 'closed, incomplete'
        when is_incomplete then 'incomplete'
        when is_closed and is_adjusted then 'closed, then adjusted'
        when is_closed then 'closed'
        else 'provisional'
    end;
